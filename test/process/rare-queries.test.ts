import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { DURATIONS } from '../../src/common/durations.js';
import { readClaims } from '../../src/policy/claims.js';
import { JobSlots } from '../../src/policy/job-slots.js';
import { livenessOf } from '../../src/process/liveness.js';
import { platform } from '../../src/process/platform/choose.js';
import { identifyThisProcess, lookUp } from '../../src/process/process-table.js';
import { trackTree } from '../../src/process/track-tree.js';
import { endTree } from '../../src/process/tree.js';
import { lacks } from '../support/capabilities.js';

// /proc stands in for ps, so that real processes are listed and each query is counted.
vi.mock('../../src/process/platform/choose.js', async () => {
  const { procPlatform } = await import('../../src/process/platform/proc.js');
  const list = vi.fn(procPlatform.list);
  return { platform: { ...procPlatform, list, listAtOnce: undefined, listsByProgram: true } };
});
vi.mock('../../src/process/watchdog.js', () => ({ watchOver: () => ({ update() {}, release() {} }) }));

const list = vi.mocked(platform.list);

async function startProcess(prelude = '') {
  const child = spawn('sh', ['-c', `${prelude} echo ready; exec sleep 60`], { detached: true });
  const exited = once(child, 'exit');
  const kill = () => (child.kill('SIGKILL'), exited);
  onTestFinished(kill);
  await once(child.stdout, 'data');
  const [{ pid, started }] = await lookUp(child.pid);
  list.mockClear();
  return { child, id: { pid, started }, exited, kill };
}

function createQueue() {
  const stateDir = mkdtempSync(join(tmpdir(), 'queue-'));
  onTestFinished(() => rmSync(stateDir, { recursive: true }));
  const folder = join(stateDir, 'job-slots');
  mkdirSync(folder);
  const acquire = (runId, onWait = () => {}) =>
    new JobSlots(stateDir, 1).acquire({ runId, signal: new AbortController().signal, timeoutMs: 60_000, onWait });
  const enqueue = (runId) =>
    new Promise<any>((waits) => {
      const granted = acquire(runId, () => waits({ granted }));
    });
  const plant = (runId, turn, owner) =>
    writeFileSync(join(folder, `${runId}.json`), JSON.stringify({ version: 1, runId, owner, subject: 'job', turn }));
  return { folder, acquire, enqueue, plant };
}

describe.skipIf(lacks('procFiles'))('where each listing starts a program', () => {
  beforeEach(async () => {
    await identifyThisProcess();
    list.mockClear();
  });

  test('owners that are checked together cost one query, and their end is seen without another', async () => {
    const owners = [await startProcess(), await startProcess()];
    const check = () => Promise.all(owners.map(({ id }) => livenessOf(id)));
    expect(await check()).toEqual(['alive', 'alive']);
    await owners[0].kill();
    expect(await check()).toEqual(['dead', 'alive']);
    expect(list).toHaveBeenCalledTimes(1);
    expect(await livenessOf(owners[1].id, { fresh: true })).toBe('alive');
    expect(list).toHaveBeenCalledTimes(2);
  });

  test('a run of half a minute costs one query until it ends', async () => {
    const { child } = await startProcess();
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    const tree = trackTree('rare-queries');
    tree.adopt(child, child.pid);
    await vi.advanceTimersByTimeAsync(29_000);
    tree.release();
    expect(list).toHaveBeenCalledTimes(1);
  });

  test('a process that ignores SIGTERM is listed once for each signal, and once to see it gone', async () => {
    const { termGrace } = DURATIONS;
    DURATIONS.termGrace = 600;
    onTestFinished(() => void (DURATIONS.termGrace = termGrace));
    const { id, exited } = await startProcess('trap "" TERM;');
    await endTree({ root: id });
    expect((await exited)[1]).toBe('SIGKILL');
    expect(list).toHaveBeenCalledTimes(3);
  });

  test('jobs wait without a query behind a holder that beats, and get the slot in order', async () => {
    const { acquire, enqueue } = createQueue();
    const release = await acquire('holder');
    const order = [];
    const waiting = [];
    for (const runId of ['first', 'second']) {
      const { granted } = await enqueue(runId);
      waiting.push(granted.then((free) => (order.push(runId), free())));
    }
    list.mockClear();
    await sleep(1300);
    expect(order).toEqual([]);
    release();
    await Promise.all(waiting);
    expect(order).toEqual(['first', 'second']);
    expect(list).not.toHaveBeenCalled();
  });

  test('a job gets the slot when the holder and the job ahead die and leave their claims', async () => {
    const { folder, enqueue, plant } = createQueue();
    const owner = await startProcess();
    plant('holder', 1, owner.id);
    plant('ahead', 2, owner.id);
    const { granted } = await enqueue('next');
    await owner.kill();
    const release = await granted;
    expect(readClaims(folder).map(({ runId }) => runId)).toEqual(['next']);
    release();
  });
});
