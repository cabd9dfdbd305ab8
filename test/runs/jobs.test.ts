import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { livenessOf } from '../../src/process/liveness.js';
import { signalProcess } from '../../src/process/tree.js';
import { readRecord } from '../../src/records/store.js';
import { lacks } from '../support/capabilities.js';
import { shortened } from '../support/durations.js';
import { createFakeBench, eventually, fakePrompt, strayStep, WRITE } from '../support/fake.js';
import { createWorkbench } from '../support/workbench.js';

const done = { answer: 'Done.' };
const JOB = { background: true };
const wait = (hub, run_id) => hub.call('agent_result', { run_id, wait_seconds: 150 });

test('jobs of the real CLIs survive SIGKILL of their hub, and a new hub returns their answers', async () => {
  const bench = await createWorkbench();
  let hubIsDead = false;
  bench.model.play(async ({ agent }) => {
    while (!hubIsDead) await sleep(50);
    return { text: `${agent} outlived it.` };
  });
  const hub = await bench.startHub();
  const start = async (tool) => (await hub.call(tool, { cwd: bench.repo, prompt: '漢'.repeat(100_000), ...JOB })).runId;
  const runIds = [await start('codex_run'), await start('opencode_run')];
  process.kill(hub.pid, 'SIGKILL');
  hubIsDead = true;

  expect((await wait(await bench.startHub(), runIds)).results).toMatchObject([
    { ok: true, finalMessage: 'codex outlived it.' },
    { ok: true, finalMessage: 'opencode outlived it.' },
  ]);
});

test('a job that is refused says so at once', async () => {
  const bench = await createFakeBench();
  const gate = bench.gate();
  const holder = await bench.run([...gate.steps, done], { ...JOB, ...WRITE });
  expect((await bench.run([done], { ...JOB, cwd: bench.outside })).error.code).toBe('cwd_outside_allowed');
  expect((await bench.run([done], { ...JOB, ...WRITE })).error.code).toBe('write_lock_conflict');
  expect((await bench.run([done], WRITE)).error.code).toBe('write_lock_conflict');
  gate.open();
  expect((await wait(bench.hub, holder.runId)).ok).toBe(true);
});

test('jobs queue across hubs, starve no foreground call, and any hub can watch or cancel them', async () => {
  const bench = await createFakeBench({ AGENT_MAX_JOBS: '1', AGENT_MAX_CONCURRENCY: '1' });
  const other = await bench.startHub();
  const [gate, skipped] = [bench.gate(), bench.gate('skipped')];
  const first = await bench.run([{ narrate: 'Reading the tests' }, ...gate.steps, done], JOB);
  const second = await other.run(skipped.steps, JOB);
  const third = await other.run([done], JOB);
  expect([first.status, second.status, third.status]).toEqual(['running', 'queued', 'queued']);
  expect((await bench.run([done])).ok).toBe(true);

  await eventually(() => other.call('agent_result', { run_id: first.runId, wait_seconds: 0.1 })).toMatchObject({
    status: 'running',
    activity: 'says: Reading the tests',
    elapsedMs: expect.any(Number),
  });
  expect(await bench.hub.call('agent_cancel', { run_id: second.runId })).toMatchObject({ status: 'cancelled' });
  expect(await other.call('agent_cancel', { run_id: first.runId })).toMatchObject({ status: 'cancelled' });
  expect((await wait(other, [first.runId, third.runId])).results).toMatchObject([
    { status: 'cancelled', finalMessage: 'Reading the tests' },
    { status: 'succeeded' },
  ]);
  expect(skipped.isReached()).toBe(false);
  expect((await other.call('agent_cancel', { run_id: third.runId })).status).toBe('succeeded');
});

test('a comparison runs as one job', async () => {
  const { hub, repo } = await createFakeBench();
  const { runId } = await hub.call('agent_compare', {
    cwd: repo,
    prompt: fakePrompt(done),
    agents: ['codex:a', 'codex:b'],
    ...JOB,
  });
  expect(await wait(hub, runId)).toMatchObject({ runId, status: 'succeeded', results: [{ ok: true }, { ok: true }] });
  expect((await hub.call('agent_result')).runs).toMatchObject([{ runId, kind: 'compare', memberIds: { length: 2 } }]);
});

test('a job whose worker died is interrupted, keeps its work, and can be continued', async () => {
  const bench = await createFakeBench({ AGENT_MAX_JOBS: '1' });
  const gate = bench.gate();
  const steps = [
    { narrate: 'So far' },
    { shell: 'echo x > half.txt' },
    strayStep(join(bench.outside, 'log')),
    ...gate.steps,
  ];
  const { runId } = await bench.run(steps, { ...JOB, ...WRITE, isolation: 'worktree' });
  await eventually(
    async () => gate.isReached() && (await bench.hub.call('agent_result', { run_id: runId })).activity,
  ).toContain('So far');
  process.kill(readRecord(bench.stateDir, runId).owner.pid, 'SIGKILL');

  const result = await wait(bench.hub, runId);
  expect(result).toMatchObject({ status: 'interrupted', finalMessage: 'So far', changedFiles: ['half.txt'] });
  await eventually(() => bench.leftovers(bench.hub.pid), 30_000).toEqual([]);
  const next = await bench.run([{ shell: 'echo x > rest.txt' }, done], {
    ...JOB,
    ...WRITE,
    session_id: result.sessionId,
  });
  expect((await wait(bench.hub, next.runId)).changedFiles).toEqual(['half.txt', 'rest.txt']);
});

test.skipIf(lacks('signals'))('a worker that is frozen can still be cancelled', async () => {
  const bench = await createFakeBench(shortened({ ownerGrace: 1000 }));
  const gate = bench.gate();
  const { runId } = await bench.run(gate.steps, JOB);
  await gate.reached();
  process.kill(readRecord(bench.stateDir, runId).owner.pid, 'SIGSTOP');
  expect((await bench.hub.call('agent_cancel', { run_id: runId })).status).toBe('cancelled');
  await eventually(() => bench.leftovers(bench.hub.pid), 30_000).toEqual([]);
});

test('killing a worker at any point leaves a readable record, and nothing else', async () => {
  const bench = await createFakeBench();
  const statuses = new Set();
  for (let delayMs = 0; !statuses.has('succeeded'); delayMs = delayMs * 1.3 + 10) {
    const { runId } = await bench.run([{ narrate: 'So far' }, done], { ...JOB, ...WRITE, isolation: 'worktree' });
    const { owner } = readRecord(bench.stateDir, runId);
    await sleep(delayMs);
    if ((await livenessOf(owner)) === 'alive') signalProcess(owner.pid, 'SIGKILL');
    statuses.add((await wait(bench.hub, runId)).status);
    await bench.hub.call('agent_apply', { run_id: runId, action: 'discard' });
  }
  expect([...statuses]).toEqual(['interrupted', 'succeeded']);
  await eventually(() => bench.leftovers(bench.hub.pid), 30_000).toEqual([]);
  expect([...readdirSync(bench.tmp), ...readdirSync(join(bench.stateDir, 'worktrees'))]).toEqual([]);
  expect(bench.git('worktree', 'list').split('\n')).toHaveLength(1);
});

test('after its hub is killed, a comparison keeps its results and a write run warns', async () => {
  const bench = await createFakeBench();
  const [comparing, writing] = [bench.gate('comparing'), bench.gate('writing')];
  const prompt = fakePrompt({ narrate: 'So far' }, { sleep: 300 }, ...comparing.steps);
  const calls = [bench.hub.call('agent_compare', { cwd: bench.repo, prompt, agents: ['codex:a'] })];
  await comparing.reached();
  calls.push(bench.run(writing.steps, WRITE));
  await writing.reached();
  process.kill(bench.hub.pid, 'SIGKILL');
  await Promise.allSettled(calls);

  const hub = await bench.startHub();
  const { runs } = await hub.call('agent_result', {});
  expect(
    (await hub.call('agent_result', { run_id: runs.map(({ runId }) => runId), wait_seconds: 30 })).results,
  ).toMatchObject([
    { status: 'interrupted', warnings: [expect.stringContaining('may have changed files')] },
    { status: 'interrupted', results: [{ member: 'codex:a', result: { finalMessage: 'So far' } }] },
  ]);
});
