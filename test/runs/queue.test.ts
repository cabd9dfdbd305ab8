import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { ForegroundSlots, MAX_WAITING_CALLS } from '../../src/policy/slots.js';
import { shortened } from '../support/durations.js';
import { createFakeBench, eventually, WRITE } from '../support/fake.js';

const done = { answer: 'Done.' };
const ONE_SLOT = { AGENT_MAX_CONCURRENCY: '1', ...shortened({ minTimeout: 1000 }) };

test.concurrent('a queued call says so, can be cancelled, and gives up after its timeout', async (context) => {
  const bench = await createFakeBench(ONE_SLOT, context);
  const [holder, skipped] = [bench.gate('holder'), bench.gate('skipped')];
  const first = bench.run([...holder.steps, done]);
  await holder.reached();
  expect((await bench.hub.call('agent_health')).activeTasks).toBe(1);

  const cancel = new AbortController();
  const onProgress = ({ message }) => message.includes('waiting for a free slot') && cancel.abort();
  await expect(bench.run(skipped.steps, {}, { signal: cancel.signal, onProgress })).rejects.toThrow();
  expect((await bench.run(skipped.steps, { timeout_seconds: 1 })).error.code).toBe('queue_full');

  holder.open();
  expect([await first, await bench.run([done])]).toMatchObject([{ ok: true }, { ok: true }]);
  expect(skipped.isReached()).toBe(false);
  const statuses = (await bench.hub.call('agent_result')).runs.map(({ status }) => status);
  expect(statuses).toEqual(['succeeded', 'failed', 'cancelled', 'succeeded']);
});

test.concurrent('queue time is not run time', async (context) => {
  const bench = await createFakeBench(ONE_SLOT, context);
  const holder = bench.gate();
  const first = bench.run([...holder.steps, done]);
  await holder.reached();
  // The wait and the run each take less than the timeout, and together more.
  const second = bench.run([{ sleep: 4000 }, done], { timeout_seconds: 8 });
  await sleep(5000);
  holder.open();
  expect([await first, await second]).toMatchObject([{ ok: true }, { ok: true }]);
});

test('the queue is bounded', async () => {
  const slots = new ForegroundSlots(1);
  const request = { runId: '', signal: new AbortController().signal, timeoutMs: 60_000, onWait() {} };
  const release = await slots.acquire(request);
  const waiting = Array.from({ length: MAX_WAITING_CALLS }, () => slots.acquire(request).then((free) => free()));
  await expect(slots.acquire(request)).rejects.toMatchObject({ code: 'queue_full' });
  release();
  await Promise.all(waiting);
  expect(slots.active).toBe(0);
});

test('the write lock holds between hubs, covers nested directories, and frees itself when its owner dies', async () => {
  const bench = await createFakeBench();
  const at = (folder) => (
    mkdirSync(join(bench.repo, folder), { recursive: true }),
    { ...WRITE, cwd: join(bench.repo, folder) }
  );
  const other = await bench.startHub();
  const gate = bench.gate();
  const holder = bench.run(gate.steps, at('app')).catch(() => undefined);
  await gate.reached();

  for (const folder of ['app', 'app/deep', '.']) {
    expect((await other.run([done], at(folder))).error.code).toBe('write_lock_conflict');
  }
  expect((await other.run([done], at('app-two'))).ok).toBe(true);
  expect((await other.run([done], { cwd: join(bench.repo, 'app') })).ok).toBe(true);

  process.kill(bench.hub.pid, 'SIGKILL');
  await holder;
  expect((await other.run([done], at('.'))).ok).toBe(true);
});

test('of several hubs that want one directory at once, exactly one gets it', async () => {
  const bench = await createFakeBench();
  const hubs = await Promise.all([1, 2, 3, 4].map(() => bench.startHub()));
  const gate = bench.gate();
  const codes = [];
  const calls = hubs.map((hub) => hub.run([...gate.steps, done], WRITE).then(({ error }) => codes.push(error?.code)));
  await eventually(() => codes).toEqual(Array(3).fill('write_lock_conflict'));
  gate.open();
  await Promise.all(calls);
  expect(codes.at(-1)).toBeUndefined();
});
