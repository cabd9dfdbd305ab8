import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { processesMentioning } from '../../scripts/support/processes.js';
import { livenessOf } from '../../src/process/liveness.js';
import { identify, lookUp, lookUpSync } from '../../src/process/process-table.js';
import { findMembers } from '../../src/process/tree-members.js';
import { endTree, signalProcess } from '../../src/process/tree.js';
import { has, lacks } from '../support/capabilities.js';
import { shortened } from '../support/durations.js';
import { createFakeBench, eventually, FAKE_CODEX, fakePrompt, strayStep, WRITE } from '../support/fake.js';
import { createWorkbench } from '../support/workbench.js';
import { createFaults } from './rig.js';

/** Descendants in sessions of their own that ignore SIGTERM: a child, one without the environment, and an orphan. */
function stubbornSteps(file) {
  return [
    { narrate: 'So far' },
    { ignoreTerm: true },
    { stubborn: { file } },
    { stubborn: { file, env: {} } },
    strayStep(file),
  ];
}

/** A fake bench whose hub, with `usesPs`, finds processes as it does on macOS. */
async function createListingBench(usesPs, env, context) {
  const bench = await createFakeBench(env, context);
  if (!usesPs) return bench;
  await bench.hub.close();
  const faults = createFaults(bench, { usesPs });
  const startHub = () => bench.startHub(faults.env);
  const hub = await startHub();
  return { ...bench, hub, startHub, run: hub.run };
}

async function endStubbornRun(ending, usesPs, context) {
  // The second signal has to come while the hub still waits for the run to end.
  const termGrace = ending === 'SIGINT then SIGKILL' ? 3000 : 1000;
  const bench = await createListingBench(usesPs, shortened({ termGrace, minTimeout: 1000 }), context);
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
    expect(result).toMatchObject({
      timedOut: true,
      ...(has.signals && { signal: 'SIGKILL' }),
      error: { code: 'timeout' },
    });
}

const ENDINGS = [
  'cancel',
  'stdin EOF',
  'SIGKILL',
  ...(has.signals ? ['SIGINT', 'SIGTERM', 'SIGINT then SIGKILL'] : []),
];
const LISTINGS = [
  ['nothing of a run is left', false],
  ...(has.procFiles ? [['nor where ps lists the processes', true]] : []),
];

describe.each(LISTINGS)('%s', (_, usesPs) => {
  test.concurrent.for(ENDINGS)('after %s', (ending, context) => endStubbornRun(ending, usesPs, context));

  // Not beside the others, because the run has to start its descendants within the short timeout.
  test('after timeout', (context) => endStubbornRun('timeout', usesPs, context));

  test('after a run that ended well', async (context) => {
    const bench = await createListingBench(usesPs, {}, context);
    const file = join(bench.outside, 'log');
    expect((await bench.run([{ stubborn: { file } }, strayStep(file), { answer: 'A' }])).ok).toBe(true);
    await eventually(() => bench.leftovers(bench.hub.pid), 10_000).toEqual([]);
  });
});

describe('nothing else is left or ended', () => {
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
    const tree = { marker: bench.root, seen: await findMembers({ root: (await lookUp(cli.pid))[0] }) };
    process.kill(has.signals ? -cli.pid : cli.pid, 'SIGKILL');
    await cli;
    const size = statSync(file).size;
    await eventually(() => statSync(file).size).toBeGreaterThan(size);
    for (const { pid } of await findMembers(tree)) signalProcess(pid, 'SIGKILL');
    await endTree(tree);
  });

  test.skipIf(lacks('bubblewrap')).for([
    ['codex', {}],
    ['opencode', { AGENT_ALLOW_NETWORK: 'true' }],
    ['claude', {}],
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

  test.skipIf(lacks('procFiles'))('a child that ends at once still has its start time', async () => {
    const child = execa('true');
    // Without yielding, so that Node does not collect it.
    while (!lookUpSync(child.pid)[0].ended);
    const ended = identify(child.pid);
    expect(Number(ended.started)).toBeGreaterThanOrEqual(Number(identify(process.pid).started));
    expect(await livenessOf(ended)).toBe('dead');
    await child;
  });

  test('a pid that was reused is never signalled', async () => {
    const bystander = execa(process.execPath, ['-e', 'setTimeout(() => {}, 60_000)'], {
      detached: true,
      reject: false,
    });
    const [{ pid, started }] = await lookUp(bystander.pid);
    const real = { pid, started };
    const earlier = { pid: real.pid, started: String(Number(real.started) - 1) };
    await endTree({ root: earlier, seen: [earlier] });
    expect(await livenessOf(real)).toBe('alive');
    await endTree({ root: real });
    const { signal, exitCode } = await bystander;
    expect(signal ?? exitCode).toBe(has.signals ? 'SIGTERM' : 1);
  });
});
