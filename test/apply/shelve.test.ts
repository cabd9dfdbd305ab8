import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createHub } from '../../src/hub/hub.js';
import { lockDirectory } from '../../src/policy/write-lock.js';
import { readRecord } from '../../src/records/store.js';
import { prune } from '../../src/runs/prune.js';
import { diffOf } from '../../src/workflows/history/diff-text.js';
import { overviewOf } from '../../src/workflows/history/views.js';
import { receiptPaths } from '../../src/workspaces/apply/receipt.js';
import { recoverJournals } from '../../src/workspaces/apply/recover.js';
import { shelveWorktree } from '../../src/workspaces/worktrees/shelve.js';
import { worktreePaths } from '../../src/workspaces/worktrees/store.js';
import { injectFault } from './inject-fault.mjs';
import { createPatchBench } from './patch-bench.js';

async function createShelfBench() {
  const bench = await createPatchBench();
  const hub = createHub(bench.env);
  bench.write('.gitignore', '*.log\n');
  return {
    ...bench,
    hub,
    makeRun: () =>
      bench.makePatch((folder) => ['new.txt', 'out.log'].forEach((name) => writeFileSync(join(folder, name), 'agent'))),
    isPending: async (runId) => (await overviewOf(hub, readRecord(bench.stateDir, runId))).patchPending === true,
    ignoredFile: (runId) => join(receiptPaths(bench.stateDir, runId).ignored, 'out.log'),
  };
}

test('a shelved patch has no worktree, waits for nobody, and can be read, applied, discarded or pruned', async () => {
  const { hub, stateDir, git, makeRun, isPending, ignoredFile, apply, read } = await createShelfBench();
  const runs = [await makeRun(), await makeRun(), await makeRun()];
  const [applied, discarded, pruned] = runs;
  const { folder, tree } = worktreePaths(stateDir, applied);
  writeFileSync(join(tree, 'hand.txt'), 'by hand');
  const unlock = await lockDirectory(stateDir, folder, 'follow-up');
  await expect(shelveWorktree(hub, applied)).rejects.toMatchObject({ code: 'write_lock_conflict' });
  unlock();
  expect(await isPending(applied), 'control').toBe(true);

  for (const runId of [...runs, applied]) await shelveWorktree(hub, runId);
  expect([existsSync(folder), await isPending(applied)]).toEqual([false, false]);
  expect(git('worktree', 'list').split('\n')).toHaveLength(1);
  expect(readFileSync(ignoredFile(applied), 'utf8')).toBe('agent');
  expect((await diffOf(hub, readRecord(stateDir, applied))).text).toContain('+by hand');
  expect(await apply(applied)).toMatchObject({
    changedFiles: ['hand.txt', 'new.txt'],
    warnings: [expect.stringContaining('hand.txt'), expect.stringContaining('out.log')],
  });
  expect(read('new.txt')).toBe('agent');
  expect(await apply(discarded, 'discard')).toMatchObject({ ok: true });

  await apply(applied, 'undo');
  await prune(hub, Date.now() + 60_000);
  expect([await isPending(applied), readRecord(stateDir, pruned)]).toEqual([true, undefined]);
  expect(existsSync(receiptPaths(stateDir, pruned).folder)).toBe(false);
});

test('a disk that fills up while a patch is shelved loses nothing', async () => {
  const { hub, stateDir, makeRun, ignoredFile, apply } = await createShelfBench();
  const runId = await makeRun();
  const { tree } = worktreePaths(stateDir, runId);
  let step = 0;
  while (existsSync(tree)) {
    expect(existsSync(join(tree, 'out.log')), `step ${step}`).toBe(true);
    const injection = injectFault('ENOSPC', ++step);
    await shelveWorktree(hub, runId).catch(() => undefined);
    injection.restore();
    await recoverJournals(stateDir);
  }
  expect(step, 'control').toBeGreaterThan(5);
  expect(existsSync(ignoredFile(runId))).toBe(true);
  expect(await apply(runId)).toMatchObject({ changedFiles: ['new.txt'] });
});
