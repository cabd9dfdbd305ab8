// 1,000 runs of a fake CLI across 3 hubs, with random cancels, timeouts and kills. Usage: npm run soak -- [RUNS] [SEED]
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { listDirectory } from '../src/common/files.js';
import { asObject, asString, type JsonObject } from '../src/common/json.js';
import { allRunIds, isActive, readRequest } from '../src/records/store.js';
import type { RunStatus } from '../src/records/schemas.js';
import { FAKE_CODEX, fakePrompt } from './support/fake-cli.js';
import { connectHub, type HubClient } from './support/hub-client.js';
import { buildHub } from './support/prepare.js';
import { memoryMegabytes, processesMentioning } from './support/processes.js';
import { createStage } from './support/stage.js';

const [runs = 1000, seed = 1] = process.argv.slice(2).map(Number);
const HUBS = 3;
const CALLS_PER_HUB = 3;
const SETTLE_MS = 8000;
const SAMPLES = 4;
const MAX_GROWTH_MB = 2;
const FATES = { answer: 80, cancel: 10, crash: 4, job: 3, timeout: 1, killHub: 2 };

interface Plan {
  token: string;
  fate: keyof typeof FATES;
  write: boolean;
  delayMs: number;
}

const fate = fc.oneof(
  ...Object.entries(FATES).map(([name, weight]) => ({ arbitrary: fc.constant(name as Plan['fate']), weight })),
);
const plans: Plan[] = fc
  .sample(fc.record({ fate, write: fc.boolean(), delayMs: fc.nat(400) }), { numRuns: runs, seed })
  .map((plan, index) => ({ ...plan, token: `answer-${index}-end` }));

await buildHub();
const stage = await createStage();
const env = { ...stage.env, AGENT_CODEX_BIN: FAKE_CODEX, AGENT_SANDBOX: 'off', AGENT_ALLOW_WRITE: 'true' };
const NODE_OPTIONS = `--expose-gc --import=${new URL('support/report-heap.js', import.meta.url).href}`;
const hubs = Array.from({ length: HUBS }, (_, index) => connectHub(index === 0 ? { ...env, NODE_OPTIONS } : env));
const killed = new Set<HubClient>();
const problems: string[] = [];

function argumentsOf({ token, fate, write, delayMs }: Plan): JsonObject {
  const cwd = join(stage.repo, String(delayMs % 20));
  mkdirSync(cwd, { recursive: true });
  const hangs = fate === 'timeout' || fate === 'killHub';
  const steps = [
    { narrate: token },
    ...(hangs ? [{ orphan: stage.root }, { sleep: 60_000 }] : [{ sleep: delayMs / 2 }]),
    fate === 'crash' ? { exit: 1 } : { answer: token },
  ];
  const mode = write && !hangs ? 'workspace_write' : 'read_only';
  return { cwd, mode, prompt: fakePrompt(...steps), timeout_seconds: hangs ? 10 : 120, background: fate === 'job' };
}

/** The first hub is never killed, so that its memory can be followed. */
async function perform(plan: Plan, index: number): Promise<void> {
  const hub = await (hubs[index] ?? connectHub(env));
  const signal = plan.fate === 'cancel' ? AbortSignal.timeout(plan.delayMs) : undefined;
  const call = hub.call('codex_run', argumentsOf(plan), { signal }).then(asObject, () => undefined);
  if (plan.fate === 'killHub' && index > 0) {
    await sleep(plan.delayMs);
    if (!killed.has(hub)) {
      killed.add(hub);
      process.kill(hub.pid, 'SIGKILL');
      hubs[index] = connectHub(env);
    }
  }
  const result = await call;
  if (!result && !signal && !killed.has(hub)) problems.push(`${plan.token}: the call failed`);
  if (
    result &&
    plan.fate === 'answer' &&
    asObject(result.error).code !== 'write_lock_conflict' &&
    result.finalMessage !== plan.token
  ) {
    problems.push(`${plan.token}: got ${JSON.stringify(result)}`);
  }
}

/** Every record must have ended, and hold no text but its own. */
async function auditRecords(hub: HubClient): Promise<Record<string, number>> {
  const counts: Record<string, number> = {};
  for (const runId of allRunIds(stage.stateDir)) {
    const result = asObject(await hub.call('agent_result', { run_id: runId, wait_seconds: 60 }));
    const own = /answer-\d+-end/.exec(asString(readRequest(stage.stateDir, runId).prompt) ?? '')?.[0];
    const isWrong = result.ok === true ? result.finalMessage !== own : (result.finalMessage ?? own) !== own;
    if (isWrong || isActive(result.status as RunStatus)) problems.push(`${runId}: ${JSON.stringify(result)}`);
    const outcome = asString(asObject(result.error).code) ?? 'succeeded';
    counts[outcome] = (counts[outcome] ?? 0) + 1;
  }
  return counts;
}

/** Resident memory follows the collector's whims, so growth is judged by the heap after a collection. */
async function sampleMemory(hub: HubClient): Promise<{ heap: number; resident: number }> {
  const from = hub.stderr().length;
  const reported = (): string | undefined => /heap (\d+)\n/.exec(hub.stderr().slice(from))?.[1];
  process.kill(hub.pid, 'SIGUSR2');
  for (let tries = 0; tries < 500 && !reported(); tries++) await sleep(20);
  return { heap: Number((Number(reported()) / 2 ** 20).toFixed(1)), resident: Math.round(memoryMegabytes(hub.pid)) };
}

const megabytes: { heap: number; resident: number }[] = [];
for (let sample = 0; sample < SAMPLES; sample++) {
  const queue = plans.slice((runs * sample) / SAMPLES, (runs * (sample + 1)) / SAMPLES).values();
  const caller = async (index: number): Promise<void> => {
    for (const plan of queue) await perform(plan, index % HUBS);
  };
  await Promise.all(Array.from({ length: HUBS * CALLS_PER_HUB }, (_, index) => caller(index)));
  megabytes.push(await sampleMemory(await (hubs[0] ?? connectHub(env))));
}
await sleep(SETTLE_MS);

// Before any record is read, since reading one also cleans up after it.
const live = await Promise.all(hubs);
const folders = [stage.tmp, join(stage.stateDir, 'locks'), join(stage.stateDir, 'job-slots')];
problems.push(
  ...processesMentioning(
    stage.root,
    live.map(({ pid }) => pid),
  ),
  ...folders.flatMap(listDirectory),
);
const outcomes = await auditRecords(live[0] ?? (await connectHub(env)));

const heaps = megabytes.map(({ heap }) => heap);
if (!(Math.max(...heaps) - Math.min(...heaps) <= MAX_GROWTH_MB)) problems.push('The heap is not flat.');

await Promise.all(live.map((hub) => hub.close()));
await stage.close();
console.log(JSON.stringify({ runs, seed, hubsKilled: killed.size, outcomes, megabytes, problems }, null, 2));
process.exitCode = problems.length > 0 ? 1 : 0;
