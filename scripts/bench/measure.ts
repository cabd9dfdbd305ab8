import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { asObject, type JsonObject } from '../../src/common/json.js';
import type { Env } from '../../src/config/setting.js';
import { PACKAGE_ROOT } from '../../src/package.js';
import { connectHub, type HubClient } from '../support/hub-client.js';
import type { Stage } from '../support/stage.js';

export const INSTANT_CODEX: string = join(PACKAGE_ROOT, 'fixtures/fake-clis/instant-codex.sh');

/** Ten times the job, with room for noise and for sorting. */
export const LINEAR = 13;

export interface Row {
  measure: string;
  result: string;
  /** Absent from a row that only explains another. */
  target?: string;
  met?: boolean;
}

export type Suite = (stage: Stage) => Promise<Row[]>;

export function ratioRow(measure: string, milliseconds: number, baseline: number, limit: number): Row {
  const ratio = milliseconds / baseline;
  const result = `${ratio.toFixed(2)}× (${formatMs(milliseconds)} over ${formatMs(baseline)})`;
  return { measure, result, target: `${limit}×`, met: ratio <= limit };
}

export function partRow(measure: string, milliseconds: number): Row {
  return { measure, result: formatMs(milliseconds) };
}

export function limitRow(measure: string, value: number, limit: number, unit: string): Row {
  return { measure, result: `${value.toFixed(1)} ${unit}`, target: `${limit} ${unit}`, met: value <= limit };
}

function formatMs(milliseconds: number): string {
  return milliseconds >= 1000 ? `${(milliseconds / 1000).toFixed(2)} s` : `${milliseconds.toFixed(0)} ms`;
}

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? NaN;
}

export async function timed(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Each case's median over `rounds`, taking turns so that drift hits all alike. A first round warms up and is dropped. */
export async function interleave<Name extends string>(
  rounds: number,
  cases: Record<Name, () => Promise<number>>,
): Promise<Record<Name, number>> {
  const entries = Object.entries<() => Promise<number>>(cases).map(([name, run]) => ({
    name,
    run,
    values: [] as number[],
  }));
  for (let round = 0; round <= rounds; round++) {
    for (const { run, values } of entries) values.push(await run());
  }
  return Object.fromEntries(entries.map(({ name, values }) => [name, median(values.slice(1))])) as Record<Name, number>;
}

export async function withHub<Result>(
  stage: Stage,
  env: Env,
  use: (hub: HubClient) => Promise<Result>,
): Promise<Result> {
  const hub = await connectHub({ ...stage.env, ...env });
  try {
    return await use(hub);
  } finally {
    await hub.close();
  }
}

/** A failed call would be fast for the wrong reason. */
export async function succeed(hub: HubClient, tool: string, args: JsonObject): Promise<JsonObject> {
  const result = asObject(await hub.call(tool, args));
  if (result.ok === false || /"ok":false/.test(JSON.stringify(result))) throw new Error(JSON.stringify(result));
  return result;
}

export async function runByHand(stage: Stage, command: string, args: string[]): Promise<void> {
  const child = spawn(command, args, { cwd: stage.repo, env: stage.env, stdio: ['pipe', 'ignore', 'ignore'] });
  child.stdin.on('error', () => undefined).end('hi');
  const [exitCode] = (await once(child, 'close')) as [number];
  if (exitCode !== 0) throw new Error(`${command} exited with code ${exitCode}`);
}
