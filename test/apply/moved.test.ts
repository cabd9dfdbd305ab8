import { cpSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createHub } from '../../src/hub/hub.js';
import { readRecord } from '../../src/records/store.js';
import { applyRun } from '../../src/workflows/history/apply-run.js';
import { recentRuns } from '../../src/workflows/history/lookup.js';
import { diffOf } from '../../src/workflows/history/diff-text.js';
import { worktreePaths } from '../../src/workspaces/worktrees/store.js';
import { createPatchBench } from './patch-bench.js';

const addFile = (folder) => writeFileSync(join(folder, 'new.txt'), 'agent\n');

async function createMoveBench() {
  const bench = await createPatchBench();
  const hubIn = (root) => createHub({ ...bench.env, AGENT_ALLOWED_ROOTS: root, AGENT_ALLOW_WRITE: 'true' });
  return {
    ...bench,
    hubIn,
    listedIn: async (root) => (await recentRuns(hubIn(root), 9)).map(({ runId }) => runId),
    hasPatch: (folder) => existsSync(join(folder, 'new.txt')),
  };
}

test('the diff and the apply warn of another branch or commit', async () => {
  const { makePatch, apply, git, hubIn, repo, stateDir } = await createMoveBench();
  const branch = git('branch', '--show-current');
  const runId = await makePatch(addFile);
  const warnings = async () => (await diffOf(hubIn(repo), readRecord(stateDir, runId))).warnings;
  expect(await warnings(), 'control').toEqual([]);
  git('switch', '-qc', 'other');
  const switched = [expect.stringMatching(`began on branch ${branch} .* now on branch other`)];
  expect([await warnings(), (await apply(runId)).warnings]).toEqual([switched, switched]);
  expect((await apply(runId, 'undo')).warnings).toEqual([]);

  git('switch', '-q', branch);
  git('commit', '-qm', 'Go on', '--allow-empty');
  expect((await apply(runId)).warnings).toEqual([expect.stringContaining(git('rev-parse', '--short=7', 'HEAD'))]);
});

test('a patch follows its renamed checkout, and goes into no clone and no successor', async () => {
  const { makePatch, apply, git, write, hubIn, listedIn, hasPatch, repo, root, outside, stateDir } =
    await createMoveBench();
  write('a.txt', 'uncommitted\n');
  const runId = await makePatch(addFile);
  git('-C', worktreePaths(stateDir, runId).tree, 'checkout', '.');
  const [clone, moved] = [join(root, 'clone'), join(outside, 'renamed')];
  git('clone', '-q', repo, clone);
  renameSync(repo, moved);
  mkdirSync(repo);
  git('init', '-q');

  expect((await apply(runId)).error).toMatchObject({ code: 'patch_conflict' });
  await expect(applyRun(hubIn(clone), runId, 'apply')).rejects.toMatchObject({ code: 'run_not_found' });
  expect([await listedIn(clone), await listedIn(moved), await listedIn(outside)]).toEqual([[], [runId], [runId]]);
  expect((await diffOf(hubIn(moved), readRecord(stateDir, runId))).text.match(/^diff .*/gm)).toHaveLength(1);
  expect(await applyRun(hubIn(outside), runId, 'apply')).toMatchObject({
    cwd: moved,
    changedFiles: ['new.txt'],
    warnings: expect.arrayContaining([expect.stringContaining(`now belongs to ${moved}`)]),
  });
  expect([repo, clone, moved].map(hasPatch)).toEqual([false, false, true]);
  expect(readFileSync(join(moved, 'a.txt'), 'utf8')).toBe('uncommitted\n');
  expect(git('-C', moved, 'worktree', 'list').split('\n')).toHaveLength(1);

  renameSync(moved, `${moved}-again`);
  await applyRun(hubIn(outside), runId, 'undo');
  expect(hasPatch(`${moved}-again`)).toBe(false);
});

test('a move to another disk is followed too, and `--to` takes only a checkout with the commit', async () => {
  const { makePatch, git, cli, hubIn, hasPatch, repo, root, outside } = await createMoveBench();
  const [first, second] = [await makePatch(addFile), await makePatch(addFile)];
  const [clone, moved] = [join(root, 'clone'), join(root, 'moved')];
  git('clone', '-q', repo, clone);
  git('init', '-q', outside);
  cpSync(repo, moved, { recursive: true });
  await expect(applyRun(hubIn(moved), first, 'apply'), 'a copy').rejects.toMatchObject({ code: 'run_not_found' });
  rmSync(repo, { recursive: true });
  expect(await applyRun(hubIn(moved), first, 'apply')).toMatchObject({ cwd: moved });

  await expect(applyRun(hubIn(outside), second, 'apply', { to: clone })).rejects.toMatchObject({
    code: 'cwd_outside_allowed',
  });
  const applyTo = async (folder) => (await cli(['apply', second, '--to', folder], { cwd: root })).exitCode;
  expect([await applyTo(outside), await applyTo('clone')]).toEqual([1, 0]);
  expect([outside, clone].map(hasPatch)).toEqual([false, true]);
});
