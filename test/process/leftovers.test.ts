import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { processesMentioning } from '../../scripts/support/processes.js';
import { livenessOf } from '../../src/process/liveness.js';
import { identify, lookUpSync } from '../../src/process/process-table.js';
import { findMembers } from '../../src/process/tree-members.js';
import { endTree, signalProcess } from '../../src/process/tree.js';
import { shortened } from '../support/durations.js';
import { createFakeBench, eventually, FAKE_CODEX, fakePrompt, onLinux, WRITE } from '../support/fake.js';
import { createWorkbench } from '../support/workbench.js';

/** Descendants in sessions of their own that ignore SIGTERM: a child, one without the environment, and an orphan. */
function stubbornSteps(file) {
  return [
    { narrate: 'So far' },
    { ignoreTerm: true },
    { stubborn: { file } },
    { stubborn: { file, env: {} } },
    { orphan: file },
  ];
}

async function endStubbornRun(ending, context) {
  // The second signal has to come while the hub still waits for the run to end.
  const termGrace = ending === 'SIGINT then SIGKILL' ? 3000 : 1000;
  const bench = await createFakeBench(shortened({ termGrace, minTimeout: 1000 }), context);
  const { hub } = bench;
  const gate = bench.gate();
  const cancel = new AbortController();
  const args = { ...WRITE, timeout_seconds: ending === 'timeout' ? 6 : 300 };
  const call = bench
    .run([...stubbornSteps(join(bench.outside, 'log')), ...gate.steps], args, { signal: cancel.signal })
    .catch(() => undefined);
  await gate.reached();
  expect(bench.leftovers(hub.pid).length).toBeGreaterThanOrEqual(4);

  if (ending === 'cancel') cancel.abort();
  if (ending === 'stdin EOF') hub.client.transport._process.stdin.end();
  for (const signal of ending.match(/SIG\w+/g) ?? []) {
    process.kill(hub.pid, signal);
    await sleep(500);
  }
  const result = await call;

  const staysUp = ['cancel', 'timeout'].includes(ending);
  await eventually(() => bench.leftovers(...(staysUp ? [hub.pid] : [])), 30_000).toEqual([]);
  expect(readdirSync(bench.tmp)).toEqual([]);
  expect(readdirSync(join(bench.stateDir, 'locks'))).toEqual([]);

  const later = await bench.startHub();
  const [{ runId }] = (await later.call('agent_result')).runs;
  const stored = await later.call('agent_result', { run_id: runId });
  const status = ending.includes('SIGKILL') ? 'interrupted' : ending === 'timeout' ? 'timed_out' : 'cancelled';
  expect(stored).toMatchObject({ ok: false, status, finalMessage: 'So far', sessionId: expect.any(String) });
  if (ending === 'timeout')
    expect(result).toMatchObject({ timedOut: true, signal: 'SIGKILL', error: { code: 'timeout' } });
}

describe.skipIf(!onLinux)('nothing of a run is left', () => {
  test.concurrent.for(['cancel', 'stdin EOF', 'SIGINT', 'SIGTERM', 'SIGKILL', 'SIGINT then SIGKILL'])(
    'after %s',
    endStubbornRun,
  );

  // Not beside the others, because the run has to start its descendants within the short timeout.
  test('after timeout', (context) => endStubbornRun('timeout', context));

  test('after a run that ended well', async () => {
    const bench = await createFakeBench();
    const file = join(bench.outside, 'log');
    expect((await bench.run([{ stubborn: { file } }, { orphan: file }, { answer: 'A' }])).ok).toBe(true);
    await eventually(() => bench.leftovers(bench.hub.pid), 10_000).toEqual([]);
  });

  test('control: killing only the CLI leaves those descendants writing', async () => {
    const bench = await createFakeBench();
    const file = join(bench.outside, 'log');
    const gate = bench.gate();
    const input = fakePrompt(...stubbornSteps(file), ...gate.steps);
    const env = { ...bench.env, LOCAL_AGENT_HUB_RUN: bench.root };
    const cli = execa(process.execPath, [FAKE_CODEX, 'exec'], {
      input,
      env,
      extendEnv: false,
      detached: true,
      reject: false,
    });
    await gate.reached();
    const tree = { marker: bench.root, seen: await findMembers({ root: identify(cli.pid) }) };
    process.kill(-cli.pid, 'SIGKILL');
    await cli;
    const size = statSync(file).size;
    await eventually(() => statSync(file).size).toBeGreaterThan(size);
    for (const { pid } of await findMembers(tree)) signalProcess(pid, 'SIGKILL');
    await endTree(tree);
  });

  test.for([
    ['codex', {}],
    ['opencode', { AGENT_ALLOW_NETWORK: 'true' }],
    ['claude', { AGENT_ALLOW_NETWORK: 'true' }],
  ])("of the real %s's shell after SIGKILL of the hub", async ([agent, env]) => {
    const bench = await createWorkbench();
    const hub = await bench.startHub({ AGENT_ALLOW_WRITE: 'true', ...shortened(), ...env });
    const stubborn = `setsid sh -c 'trap "" TERM; touch started; sleep 60' ${bench.root} & sleep 60`;
    bench.model.play([{ shell: stubborn }, { hang: true }]);
    const call = hub.call('agent_run', { agent, cwd: bench.repo, prompt: 'Work', ...WRITE }).catch(() => undefined);
    await eventually(() => readdirSync(bench.repo), 120_000).toContain('started');
    process.kill(hub.pid, 'SIGKILL');
    await call;
    await eventually(() => processesMentioning(bench.root), 30_000).toEqual([]);
    expect(readdirSync(bench.tmp)).toEqual([]);
  });

  test.runIf(process.platform === 'linux')('a child that ends at once still has its start time', async () => {
    const child = execa('true');
    // Without yielding, so that Node does not collect it.
    while (!lookUpSync(child.pid)[0].ended);
    const ended = identify(child.pid);
    expect(Number(ended.started)).toBeGreaterThanOrEqual(Number(identify(process.pid).started));
    expect(await livenessOf(ended)).toBe('dead');
    await child;
  });

  test('a pid that was reused is never signalled', async () => {
    const bystander = execa('sleep', ['60'], { detached: true, reject: false });
    const real = identify(bystander.pid);
    const earlier = { pid: real.pid, started: String(Number(real.started) - 1) };
    await endTree({ root: earlier, seen: [earlier] });
    expect(await livenessOf(real)).toBe('alive');
    await endTree({ root: real });
    expect((await bystander).signal).toBe('SIGTERM');
  });
});
