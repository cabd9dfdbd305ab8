import { appendFileSync, mkdirSync, readFileSync, renameSync, rmdirSync, rmSync, statfsSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execaSync } from 'execa';
import { describe, expect, test } from 'vitest';
import { entryPath } from '../../src/package.js';
import { openSpool } from '../../src/process/spool.js';
import { allRunIds, readRecord, runFile } from '../../src/records/store.js';
import { lacks } from '../support/capabilities.js';
import { createFakeBench, eventually } from '../support/fake.js';
import { createWorkbench } from '../support/workbench.js';
import { done, JOB, resultOf, startHubBy } from './rig.js';

const LONG_ANSWER = { answerRepeated: ['word ', 4000] };

/** A hub that has a small disk of its own at `folder`, and a run of it that waits at a gate. */
async function startOnSmallDisk(context, folderName, megabytes, args = {}, steps = []) {
  const bench = await createFakeBench({}, context);
  const folder = bench[folderName];
  mkdirSync(folder, { recursive: true });
  const mount = ['bwrap', '--dev-bind', '/', '/', '--size', String(megabytes * 2 ** 20), '--tmpfs', folder];
  const pidFile = join(bench.outside, 'pid');
  const node = ['sh', '-c', 'echo $$ > "$0"; exec "$@"', pidFile, process.execPath, entryPath('index')];
  const hub = await startHubBy([...mount, ...node], bench, context, { AGENT_SANDBOX: 'off' });
  const gate = bench.gate();
  const call = hub.run([...steps, ...gate.steps, LONG_ANSWER], args);
  await gate.reached();

  const disk = `/proc/${readFileSync(pidFile, 'utf8').trim()}/root${folder}`;
  const filler = join(disk, 'filler');
  const { bavail, bsize } = statfsSync(disk);
  execaSync('fallocate', ['--length', String((bavail - 64) * bsize), filler]);
  expect(() => appendFileSync(filler, Buffer.alloc(256 * bsize))).toThrow('ENOSPC');
  gate.open();
  return { bench, hub, call, disk, free: () => rmSync(filler) };
}

describe.skipIf(lacks('bubblewrap'))('a disk that is full as the answer arrives', () => {
  const whole = { ok: true, status: 'succeeded', finalMessage: expect.stringMatching(/^(word ?){4000}$/) };

  test.concurrent('holds a job back until its answer and events are saved', async (context) => {
    const { hub, call, disk, free } = await startOnSmallDisk(context, 'stateDir', 1, JOB);
    const { runId } = await call;
    await sleep(2000);
    expect((await resultOf(hub, runId)).status).toBe('running');
    free();
    expect(await resultOf(hub, runId, 60)).toMatchObject({ ...whole, warnings: [] });
    await eventually(() => readRecord(disk, runId).status).toBe('succeeded');
    const events = readFileSync(runFile(disk, runId, 'events'), 'utf8')
      .trim()
      .split('\n');
    expect(events.map((line) => JSON.parse(line).type)).toContain('session');
    expect(events.join()).toContain('word word');
  });

  test.concurrent('lets a foreground call answer, and its record follows', async (context) => {
    const { hub, call, disk, free } = await startOnSmallDisk(context, 'stateDir', 1);
    const result = await call;
    expect(result).toMatchObject({ ...whole, warnings: [expect.stringContaining('ENOSPC')] });
    free();
    expect(await resultOf(hub, result.runId, 60)).toMatchObject(whole);
    await eventually(() => readRecord(disk, result.runId).status).toBe('succeeded');
  });

  test.concurrent('costs a worktree run neither its patch nor its list of files', async (context) => {
    const isolated = { mode: 'workspace_write', isolation: 'worktree' };
    const { hub, call, free } = await startOnSmallDisk(context, 'stateDir', 2, isolated, [{ shell: 'echo x > b' }]);
    await sleep(1500);
    free();
    const { runId, changedFiles } = await call;
    expect(changedFiles).toEqual(['b']);
    expect((await hub.call('agent_result', { run_id: runId, part: 'diff' })).text).toContain('+x');
  });

  // The larger disk has stdout spooled to it, and the smaller one does not.
  test.concurrent.for([8, 280])('costs nothing if it is a TMPDIR of %i MB', async (megabytes, context) => {
    expect(await (await startOnSmallDisk(context, 'tmp', megabytes)).call).toMatchObject(whole);
  });
});

test('a record that cannot be replaced for a while is replaced later', async () => {
  const bench = await createFakeBench();
  const gate = bench.gate();
  const call = bench.run([...gate.steps, done]);
  await gate.reached();
  const [runId] = allRunIds(bench.stateDir);
  const file = runFile(bench.stateDir, runId, 'record');
  // A rename onto a directory fails, as one onto an open file does on Windows.
  await eventually(() => (renameSync(file, `${file}.old`), mkdirSync(file), true)).toBe(true);
  gate.open();
  expect((await call).warnings).toEqual([expect.stringContaining('could not be saved yet')]);
  rmdirSync(file);
  await eventually(() => readRecord(bench.stateDir, runId)?.status).toBe('succeeded');
});

test('the spool gives what was written and none of its padding, also past the padding and around zeros', async () => {
  const spool = await openSpool((await createWorkbench()).outside);
  const pieces = ['first\n', 'zeros \0\0 inside\0', '\n', 'x'.repeat(5_000_000), 'y'.repeat(300_000), 'last'];
  const writing = (async () => {
    for (const piece of pieces) await sleep(50, writeSync(spool.writerFd, piece));
  })();
  let read = '';
  for await (const chunk of spool.follow(writing)) read += chunk.toString();
  await spool.close();
  expect(read === pieces.join('')).toBe(true);
});
