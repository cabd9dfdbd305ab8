import { execFile } from 'node:child_process';
import type { Listing, ProcessEntry } from './types.js';

export interface Query {
  command: string;
  args: string[];
  env?: NodeJS.ProcessEnv;
  timeout: number;
}

const OPTIONS = { encoding: 'utf8', killSignal: 'SIGKILL', maxBuffer: 2 ** 27, windowsHide: true } as const;
/** A program that hung is not asked again for this long, or every step of ending a run would wait for it. */
const PAUSE_AFTER_HANG_MS = 10_000;

let pausedUntil = 0;

/** Lists processes with a program that prints one to a line. */
export async function listByProgram(
  query: Query,
  parseLine: (line: string) => ProcessEntry | undefined,
): Promise<Listing> {
  const startedAt = performance.now();
  if (startedAt < pausedUntil) return undefined;
  const output = await runQuery(query);
  const endedAt = performance.now();
  if (!output && endedAt - startedAt > query.timeout * 0.9) pausedUntil = endedAt + PAUSE_AFTER_HANG_MS;
  return output?.split('\n').flatMap((line) => parseLine(line) ?? []);
}

/** The program's output, or undefined if it failed. */
export function runQuery({ command, args, env, timeout }: Query): Promise<string | undefined> {
  return new Promise<string | undefined>((resolve) => {
    execFile(command, args, { ...OPTIONS, env, timeout }, (error, stdout) => resolve(error ? undefined : stdout));
  }).catch(() => undefined);
}
