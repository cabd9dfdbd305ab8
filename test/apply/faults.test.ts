import {
  appendFileSync,
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { execa } from 'execa';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { processesMentioning } from '../../scripts/support/processes.js';
import { listDirectory } from '../../src/common/files.js';
import { entryPath } from '../../src/package.js';
import { recoverJournals } from '../../src/workspaces/apply/recover.js';
import { has, lacks } from '../support/capabilities.js';
import { eventually } from '../support/fake.js';
import { injectFault } from './inject-fault.mjs';
import { createPatchBench, filesIn, PRIVATE } from './patch-bench.js';

const PRELOAD = new URL('inject-fault.mjs', import.meta.url).href;
const text = (seed) => fc.sample(fc.lorem({ maxCount: 8 }), { seed, numRuns: 12 }).join('\n') + '\n';

/** One patch with each kind of step, over files that hold uncommitted work. */
async function createFixture(seed) {
  const bench = await createPatchBench();
  ['both', 'gone/last', 'moved', 'to-folder', 'to-file/inner'].forEach((path, index) =>
    bench.write(path, text(seed + index), 0o600),
  );
  chmodSync(join(bench.repo, 'gone'), 0o700);
  const runId = await bench.makePatch((folder) => {
    const at = (path) => join(folder, path);
    appendFileSync(at('both'), 'by the agent\n');
    for (const path of ['gone', 'to-folder', 'to-file']) rmSync(at(path), { recursive: true });
    mkdirSync(at('to-folder'));
    renameSync(at('moved'), at('to-folder/moved'));
    symlinkSync('both', at('to-file'));
  });
  bench.write('both', `by the user\n${text(seed)}`);

  const old = filesIn(bench.repo);
  expect(await bench.apply(runId)).toMatchObject({ mergedFiles: ['both'] });
  const applied = filesIn(bench.repo);
  expect(applied.both).toBe(`${PRIVATE} by the user\n${text(seed)}by the agent\n`);
  await bench.apply(runId, 'undo');
  expect(filesIn(bench.repo)).toEqual(old);
  return { bench, runId, states: { apply: [old, applied], undo: [applied, old] } };
}

/** Has `attempt` meet its fault at step 1, 2, … of an apply and of an undo, until neither has that many steps. */
async function atEachStep({ bench, runId, states }, attempt) {
  const outcomes = { old: 0, new: 0 };
  for (let step = 1, isReached = true; isReached; step++) {
    isReached = false;
    for (const [action, [before, after]] of Object.entries(states)) {
      const { reached, saidOk } = await attempt(action, step);
      const isNew = isDeepStrictEqual(filesIn(bench.repo), after);
      if (!isNew) expect(filesIn(bench.repo), `${action}, step ${step}`).toEqual(before);
      if (saidOk !== undefined) expect(saidOk, `${action}, step ${step}`).toBe(isNew);
      if (!isNew) expect((await bench.apply(runId, action)).error, `${action} after step ${step}`).toBeUndefined();
      if (reached) outcomes[isNew ? 'new' : 'old']++;
      isReached ||= reached;
    }
  }
  expect(outcomes.old).toBeGreaterThan(40);
  expect(outcomes.new).toBeGreaterThan(10);
}

describe.skipIf(lacks('symlinks'))('at each step of an apply and an undo', () => {
  test.each(['ENOSPC', 'EACCES'])('%s leaves all old or all new, and the reply says which', async (fault) => {
    const fixture = await createFixture(fault.length);
    const { bench, runId } = fixture;
    const emptied = join(bench.repo, 'gone');
    await atEachStep(fixture, async (action, step) => {
      const injection = injectFault(fault, step);
      const { ok = false, error } = await bench.apply(runId, action).finally(injection.restore);
      if (error) expect(error.code, error.stack).toBe('storage_failed');
      // An emptied folder that cannot be removed stays, as it would with git.
      if (ok && action === 'apply' && existsSync(emptied)) rmdirSync(emptied);
      return { reached: injection.reached, saidOk: ok };
    });
  });

  test('SIGKILL leaves all old or all new, with no further call', { timeout: 400_000 }, async () => {
    const fixture = await createFixture(1);
    const { bench, runId } = fixture;
    await atEachStep(fixture, async (action, step) => {
      const args = ['--import', PRELOAD, entryPath('index'), 'apply', runId, ...(action === 'undo' ? ['--undo'] : [])];
      const env = { ...bench.env, FAULT: `SIGKILL:${step}` };
      const child = execa(process.execPath, args, { cwd: bench.repo, env, extendEnv: false, reject: false });
      const { signal, exitCode } = await child;
      expect(signal ?? exitCode).toBeOneOf([has.signals ? 'SIGKILL' : 1, 0]);
      await eventually(() => processesMentioning(bench.root)).toEqual([]);
      return { reached: exitCode !== 0 };
    });
  });

  test('a write by the user is never lost, and no file that stays is ever missing', async () => {
    const { bench, runId, states } = await createFixture(2);
    for (let step = 1, isReached = true; isReached; step++) {
      const injection = injectFault(() => {
        expect(readdirSync(bench.repo)).toContain('both');
        writeFileSync(join(bench.repo, 'both'), `RACING\n${bench.read('both')}`);
      }, step);
      const { ok, error } = await bench.apply(runId).finally(injection.restore);
      if (error) expect(error.code, error.stack).toBe('patch_conflict');
      isReached = injection.reached;
      expect(bench.read('both').startsWith('RACING\n'), `step ${step}`).toBe(isReached);
      bench.write('both', bench.read('both').replace('RACING\n', ''));
      if (ok) await bench.apply(runId, 'undo');
      expect(filesIn(bench.repo)).toEqual(states.apply[0]);
    }
  });
});

describe.skipIf(lacks('bubblewrap'))('when the watchdog dies too', () => {
  /** Kills an apply together with all its processes, at the first step at which `both` is already new. */
  async function killHalfway({ bench, runId, states }) {
    for (let step = 20; ; step++) {
      const inOwnNamespace = ['--dev-bind', '/', '/', '--unshare-pid', '--proc', '/proc', '--die-with-parent'];
      const command = [process.execPath, '--import', PRELOAD, entryPath('index'), 'apply', runId];
      const env = { ...bench.env, FAULT: `SIGKILL:${step}` };
      await execa('bwrap', [...inOwnNamespace, ...command], { cwd: bench.repo, env, extendEnv: false, reject: false });
      await eventually(() => processesMentioning(bench.root)).toEqual([]);
      // Their owner was in a namespace that is gone, as after a restart of the machine.
      rmSync(join(bench.stateDir, 'locks'), { recursive: true, force: true });
      if (filesIn(bench.repo).both === states.apply[1].both) return;
      await recoverJournals(bench.stateDir);
    }
  }

  test('the next hub rolls back as it starts, and keeps an edit that was made in between', async () => {
    const fixture = await createFixture(3);
    const { bench, states } = fixture;
    await killHalfway(fixture);
    expect(filesIn(bench.repo), 'control').not.toBeOneOf(states.apply);
    bench.write('both', 'edited after the crash\n');

    await bench.startHub();
    await eventually(() => listDirectory(join(bench.stateDir, 'journals'))).toEqual([]);
    const copy = readdirSync(bench.repo).find((name) => name.startsWith('both.before-'));
    const [old] = states.apply;
    expect(filesIn(bench.repo)).toEqual({ ...old, both: '600 edited after the crash\n', [copy]: old.both });
  });
});

test.skipIf(lacks('bubblewrap'))('a disk that is really full costs no uncommitted work', async () => {
  const bench = await createPatchBench();
  const mine = 'uncommitted work\n'.repeat(2000);
  bench.write('small/work.txt', mine);
  const runId = await bench.makePatch((folder) =>
    appendFileSync(join(folder, 'small/work.txt'), 'more\n'.repeat(9000)),
  );
  const copy = bench.write(join(bench.outside, 'work.txt'), mine);
  const patch = bench.write(
    join(bench.outside, 'patch'),
    (await bench.cli(['show', runId, '--part', 'diff'])).stdout + '\n',
  );

  const onFullDisk = (command) => {
    const script = `cp ${copy} small/ && cat /dev/zero > small/filler 2>/dev/null; ${command}; cmp ${copy} small/work.txt && ls -A small`;
    const mounts = ['--dev-bind', '/', '/', '--size', '131072', '--tmpfs', join(bench.repo, 'small')];
    return execa('bwrap', [...mounts, 'sh', '-c', script], {
      cwd: bench.repo,
      env: bench.env,
      extendEnv: false,
      reject: false,
      all: true,
    });
  };
  const { all } = await onFullDisk(`node ${entryPath('index')} apply ${runId}`);
  expect(all).toMatch(
    /^storage_failed: Cannot change small\/work.txt: ENOSPC.*Nothing was changed[^]*\nfiller\nwork.txt$/,
  );
  expect((await onFullDisk(`git apply ${patch}`)).exitCode, 'control: git apply damages the file').not.toBe(0);
});

test('a discard works on a full disk', async () => {
  const bench = await createPatchBench();
  const runId = await bench.makePatch((folder) => writeFileSync(join(folder, 'new'), 'x'));
  const injection = injectFault('ENOSPC', 1);
  expect(await bench.apply(runId, 'discard').finally(injection.restore)).toMatchObject({ ok: true });
  expect([injection.reached, readdirSync(join(bench.stateDir, 'worktrees'))]).toEqual([true, []]);
});

test.skipIf(lacks('permissionChecks'))('a deletion in a read-only folder fails, and changes nothing', async () => {
  const bench = await createPatchBench();
  bench.write('locked/file', 'kept\n');
  const runId = await bench.makePatch((folder) => {
    writeFileSync(join(folder, 'a.txt'), 'agent\n');
    rmSync(join(folder, 'locked/file'));
  });
  chmodSync(join(bench.repo, 'locked'), 0o555);
  const before = filesIn(bench.repo);
  const { error } = await bench.apply(runId);
  expect(error).toMatchObject({ code: 'storage_failed', message: expect.stringContaining('locked/file: EACCES') });
  expect(filesIn(bench.repo)).toEqual(before);

  chmodSync(join(bench.repo, 'locked'), 0o755);
  expect((await bench.apply(runId)).changedFiles).toEqual(['a.txt', 'locked/file']);
  expect(readFileSync(join(bench.repo, 'a.txt'), 'utf8')).toBe('agent\n');
});
