import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createPatchBench, filesIn } from './patch-bench.js';

const NAMES = ['a', 'b', 'dir/c', 'dir/deep/d'];

// Few distinct lines, so that files are full of look-alikes.
const line = fc.constantFrom('a\n', 'b\n', 'port: 80\n', '}\n', '\n', 'dos\r\n', 'caf\xe9\n');
const lines = (maxLength, minLength = 0) => fc.array(line, { minLength, maxLength, size: 'max' });
const splice = fc.record({ at: fc.nat(40), remove: fc.nat(2), add: lines(3) });
const change = fc.oneof(
  { weight: 5, arbitrary: fc.constant([]) },
  { weight: 14, arbitrary: fc.array(splice, { minLength: 1, maxLength: 2 }) },
  { weight: 1, arbitrary: fc.constant('delete') },
);
const file = fc.record({
  start: fc.option(lines(40, 10), { freq: 15, nil: undefined }),
  lastLine: fc.constantFrom('', '', 'no newline'),
  agent: change,
  user: change,
  later: change,
});

function edited(text, splices, name) {
  if (splices === 'delete') return undefined;
  if (splices.length === 0) return text;
  // A line of its own keeps a new file from being taken for a renamed one.
  const parts = (text ?? `${name.repeat(400)}\n`).split(/(?<=\n)/);
  for (const { at, remove, add } of splices) parts.splice(at % (parts.length + 1), remove, ...add);
  return parts.join('');
}

function put(folder, texts) {
  NAMES.forEach((name, index) => {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    if (texts[index] === undefined) rmSync(join(folder, name), { force: true });
    else writeFileSync(join(folder, name), texts[index], 'latin1');
  });
}

const textsIn = (folder) =>
  NAMES.map((name) => (existsSync(join(folder, name)) ? readFileSync(join(folder, name), 'latin1') : undefined));

const CLASH = Symbol('clash');

/** What `git merge-file` makes of three texts. It knows nothing of deletions, which clash with any edit. */
function mergeFile(folder, ours, base, theirs) {
  if (ours === undefined || theirs === undefined)
    return theirs === base || theirs === ours ? ours : ours === base ? theirs : CLASH;
  const files = [ours, base ?? '', theirs].map((text, index) => {
    writeFileSync(join(folder, String(index)), text, 'latin1');
    return join(folder, String(index));
  });
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: join(folder, 'no-config') };
  const { status, stdout } = spawnSync('git', ['merge-file', '-p', ...files], { cwd: folder, env });
  return status === 0 ? stdout.toString('latin1') : CLASH;
}

test('an apply and its undo agree with git merge-file on every file', async () => {
  const bench = await createPatchBench();
  bench.git('config', 'merge.conflictStyle', 'diff3');
  const seen = { combined: 0, clashes: 0, undone: 0 };

  /** Runs one action, and resolves to whether it merged. */
  const check = async (runId, action, base, theirs) => {
    const [ours, before] = [textsIn(bench.repo), filesIn(bench.repo)];
    const expected = NAMES.map((_, index) => mergeFile(bench.outside, ours[index], base[index], theirs[index]));
    const result = await bench.apply(runId, action);
    if (expected.includes(CLASH)) {
      expect(result.error?.code).toBe('patch_conflict');
      const named = NAMES.filter((name) => result.error.message.includes(` ${name} (`));
      expect(named).toEqual(NAMES.filter((_, index) => expected[index] === CLASH));
      expect(filesIn(bench.repo)).toEqual(before);
      seen.clashes++;
      return false;
    }
    expect(result.error).toBeUndefined();
    expect(textsIn(bench.repo)).toEqual(expected);
    expect(result.changedFiles).toEqual(NAMES.filter((_, index) => expected[index] !== ours[index]));
    seen.combined += result.mergedFiles.length;
    return true;
  };

  const property = fc.asyncProperty(fc.tuple(...NAMES.map(() => file)), async (files) => {
    const start = files.map((each) => each.start && each.start.join('') + each.lastLine);
    const after = (texts, who) => texts.map((text, index) => edited(text, files[index][who], NAMES[index]));
    put(bench.repo, start);
    const runId = await bench.makePatch((folder) => put(folder, after(start, 'agent')));
    const mine = after(start, 'user');
    put(bench.repo, mine);
    if (await check(runId, 'apply', start, after(start, 'agent'))) {
      const applied = textsIn(bench.repo);
      put(bench.repo, after(applied, 'later'));
      if (await check(runId, 'undo', applied, mine)) seen.undone++;
    }
  });
  await fc.assert(property, { seed: 11, numRuns: 60, endOnFailure: true });
  expect(Math.min(...Object.values(seen)), JSON.stringify(seen)).toBeGreaterThan(5);
});
