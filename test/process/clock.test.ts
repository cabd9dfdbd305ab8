import { mkdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { setAwakeTimer } from '../../src/common/awake-time.js';
import { takeFileLock } from '../../src/policy/file-lock.js';
import { readRecord } from '../../src/records/store.js';
import { lacks } from '../support/capabilities.js';
import { shortened } from '../support/durations.js';
import { createFakeBench, eventually } from '../support/fake.js';
import { createWorkbench } from '../support/workbench.js';
import { createFaults, done, JOB, resultOf } from './rig.js';

async function startJob(context, { ownerMinutes = 0, durations = {} } = {}) {
  const bench = await createFakeBench(shortened(durations), context);
  const [owner, reader] = [createFaults(bench), createFaults(bench)];
  owner.moveClock(ownerMinutes);
  const hubs = await Promise.all([bench.startHub(owner.env), bench.startHub(reader.env)]);
  const gate = bench.gate();
  const { runId } = await hubs[0].run([{ narrate: 'So far' }, ...gate.steps, done], JOB);
  await gate.reached();
  const { pid } = readRecord(bench.stateDir, runId).owner;
  const leftovers = () => bench.leftovers(bench.hub.pid, ...hubs.map((hub) => hub.pid));
  return { hub: hubs[1], owner, reader, gate, runId, pid, leftovers };
}

describe('when the wall clock jumps', () => {
  test.concurrent('a working job is listed, waited for and finished', async (context) => {
    const { hub, owner, reader, gate, runId } = await startJob(context, { ownerMinutes: -70 });
    for (const [readerMinutes, ownerMinutes] of [
      [0, -70],
      [70, 0],
      [140, 140],
      [-70, 70],
    ]) {
      reader.moveClock(readerMinutes);
      owner.moveClock(ownerMinutes);
      expect((await hub.call('agent_result')).runs).toMatchObject([{ runId, status: 'running' }]);
    }
    const waiting = resultOf(hub, runId, 1);
    await sleep(300);
    reader.moveClock(-140);
    expect((await waiting).status).toBe('running');
    gate.open();
    expect(await resultOf(hub, runId, 60)).toMatchObject({ ok: true, finalMessage: 'Done.' });
  });

  test.skipIf(lacks('signals')).concurrent('a worker that wakes after its reader lives on', async (context) => {
    const { hub, reader, gate, runId, pid } = await startJob(context);
    process.kill(pid, 'SIGSTOP');
    reader.moveClock(70);
    const reading = resultOf(hub, runId);
    await sleep(2000);
    process.kill(pid, 'SIGCONT');
    expect((await reading).status).toBe('running');
    gate.open();
    expect((await resultOf(hub, runId, 60)).ok).toBe(true);
  });

  test
    .skipIf(lacks('signals'))
    .concurrent('control: a worker that stays frozen past its deadline is ended', async (context) => {
      const { hub, reader, runId, pid, leftovers } = await startJob(context, { durations: { frozen: 1500 } });
      await eventually(async () => (await resultOf(hub, runId)).activity).toContain('So far');
      process.kill(pid, 'SIGSTOP');
      reader.moveClock(70);
      expect(await resultOf(hub, runId, 60)).toMatchObject({ status: 'interrupted', finalMessage: 'So far' });
      await eventually(leftovers, 30_000).toEqual([]);
    });
});

test('a file lock is broken for its silence, never for its age', async () => {
  const path = join((await createWorkbench()).outside, 'shared');
  const date = (minutes) => utimesSync(`${path}.lock`, 0, new Date(Date.now() + minutes * 60_000));
  mkdirSync(`${path}.lock`);
  date(70);
  const release = await takeFileLock(path, 200, () => undefined);

  date(-70);
  let waits = 0;
  const second = takeFileLock(path, 1500, () => {
    if (++waits > 35) throw new Error('still held');
  });
  await expect(second).rejects.toThrow('still held');
  release();
});

test('a timer does not count a sleep during which the monotonic clock ran on', () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  let now = 0;
  vi.spyOn(performance, 'now').mockImplementation(() => now);
  onTestFinished(() => void vi.useRealTimers().restoreAllMocks());
  const pass = (seconds) => {
    for (let second = 0; second < seconds; second++) {
      now += 1000;
      vi.advanceTimersByTime(1000);
    }
  };
  const onEnd = vi.fn();
  setAwakeTimer(onEnd, 60_000);
  now += 70 * 60_000;
  pass(55);
  expect(onEnd).not.toHaveBeenCalled();
  pass(5);
  expect(onEnd).toHaveBeenCalledOnce();
});
