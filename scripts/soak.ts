// 1,000 runs of a fake CLI across 3 hubs, with random cancels, timeouts and kills. Usage: npm run soak -- [RUNS] [SEED]
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { listDirectory } from '../src/common/files.js';
import { asObject, asString, type JsonObject } from '../src/common/json.js';
import { allRunIds, isActive, readRequest } from '../src/runs/records/store.js';
import type { RunStatus } from '../src/runs/types.js';
import { FAKE_CODEX, fakePrompt } from './support/fake-cli.js';
import { connectHub, type HubClient } from './support/hub-client.js';
import { buildHub } from './support/prepare.js';
import { memoryMegabytes, processesMentioning } from './support/processes.js';
import { createStage } from './support/stage.js';

const [runs = 1000, seed = 1] = process.argv.slice(2).map(Number);
const HUBS = 3;
const CALLS_PER_HUB = 3;
const SETTLE_MS = 8000;
const MAX_GROWTH_MB = 10;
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
const env = { ...stage.env, AGENT_CODEX_BIN: FAKE_CODEX, AGENT_ALLOW_WRITE: 'true' };
const hubs = Array.from({ length: HUBS }, () => connectHub(env));
const killed = new Set<HubClient>();
const problems: string[] = [];
const memory: number[] = [];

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
  if (index === 0) memory.push(memoryMegabytes(hub.pid));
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

const queue = plans.values();
const caller = async (index: number): Promise<void> => {
  for (const plan of queue) await perform(plan, index % HUBS);
};
await Promise.all(Array.from({ length: HUBS * CALLS_PER_HUB }, (_, index) => caller(index)));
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

// The low points show what is held; the high ones only when the collector last ran.
const quarter = (index: number): number =>
  Math.min(...memory.slice((memory.length * index) / 4, (memory.length * (index + 1)) / 4));
const megabytesByQuarter = [0, 1, 2, 3].map((index) => Math.round(quarter(index)));
if (quarter(3) - quarter(2) > MAX_GROWTH_MB) problems.push('Memory is still growing.');

await Promise.all(live.map((hub) => hub.close()));
await stage.close();
console.log(JSON.stringify({ runs, seed, hubsKilled: killed.size, outcomes, megabytesByQuarter, problems }, null, 2));
process.exitCode = problems.length > 0 ? 1 : 0;
