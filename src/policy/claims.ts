import { join } from 'node:path';
import * as z from 'zod';
import { HubError, messageOf } from '../common/errors.js';
import { listDirectory, readJson, writePrivateFile } from '../common/files.js';
import { removePath } from '../process/cleanup.js';
import { startHeartbeat } from '../process/heartbeat.js';
import { livenessOf } from '../process/liveness.js';
import { identifyThisProcess, type ProcessId } from '../process/process-table.js';
import { endTree } from '../process/tree.js';
import { watchOver } from '../process/watchdog.js';
import { withFileLock } from './file-lock.js';

/** A run's hold on something that all of the user's hubs share. It lasts as long as its owner lives. */
export interface Claim {
  version: number;
  runId: string;
  owner: ProcessId;
  subject: string;
  /** The claim's place in the order in which its folder's claims were filed. */
  turn: number;
}

const optionalText = z.string().optional();
/** A later version's claim must hold too, so any version passes. */
const STORED_CLAIM = z.object({
  version: z.number(),
  runId: z.string(),
  owner: z.object({
    pid: z.number(),
    started: z.string(),
    scope: z.optional(
      z.object({ host: z.string(), machine: optionalText, boot: optionalText, namespace: optionalText }),
    ),
  }),
  subject: z.string(),
  turn: z.number(),
});

/**
 * Files a claim in `folder`, and resolves to the function that withdraws it.
 * `check` sees the other claims while no new one can appear, and throws to refuse. `unverified` are those of them
 * whose owners may or may not be alive.
 */
export async function takeClaim(
  folder: string,
  { runId, subject }: Pick<Claim, 'runId' | 'subject'>,
  check: (others: Claim[], unverified: Claim[]) => void,
): Promise<() => void> {
  const unverified = await dropDeadClaims(folder, readClaims(folder));
  const file = claimFile(folder, runId);
  const owner = await identifyThisProcess();
  const watch = watchOver({ paths: [file] });
  try {
    await withFileLock(join(folder, 'claims'), () => {
      const others = readClaims(folder);
      check(others, unverified);
      const turn = (others.at(-1)?.turn ?? 0) + 1;
      writePrivateFile(file, JSON.stringify({ version: 1, runId, owner, subject, turn } satisfies Claim));
    });
  } catch (error) {
    watch.release();
    throw error instanceof HubError ? error : new HubError('storage_failed', `Cannot take a lock: ${messageOf(error)}`);
  }
  const stopHeartbeat = startHeartbeat(file);
  return () => {
    stopHeartbeat();
    removePath(file);
    watch.release();
  };
}

/** In the order they were filed. */
export function readClaims(folder: string): Claim[] {
  return listDirectory(folder)
    .filter((name) => name.endsWith('.json'))
    .flatMap((name) => STORED_CLAIM.safeParse(readJson(join(folder, name))).data ?? [])
    .sort((a, b) => a.turn - b.turn);
}

/** Those of `claims` that have not been withdrawn. It opens none of them, so it is cheap enough to wait on. */
export function remainingClaims(folder: string, claims: Claim[]): Claim[] {
  const names = new Set(listDirectory(folder));
  return claims.filter(({ runId }) => names.has(`${runId}.json`));
}

export function claimFile(folder: string, runId: string): string {
  return join(folder, `${runId}.json`);
}

/**
 * Withdraws those of `claims` whose owners are dead. Such an owner's agent may still be writing, so it is ended first.
 * Resolves to the claims that stay because nobody can tell whether their owners live.
 */
export async function dropDeadClaims(folder: string, claims: Claim[]): Promise<Claim[]> {
  const liveness = await Promise.all(claims.map(({ owner }) => livenessOf(owner)));
  const dead = claims.filter((_, index) => liveness[index] === 'dead');
  await Promise.all(dead.map(({ runId }) => endTree({ marker: runId })));
  for (const { runId } of dead) removePath(claimFile(folder, runId));
  return claims.filter((_, index) => liveness[index] === 'unknown');
}

/** The way out of claims that the hub will never free by itself. */
export function unverifiedHint(folder: string, claims: Claim[]): string {
  const steps = claims.map(({ runId, owner: { pid, scope } }) => {
    return `If process ${pid}${scope ? ` on ${scope.host}` : ''} is gone, delete ${claimFile(folder, runId)}.`;
  });
  const cause = 'it is on another machine or in a container, or processes cannot be listed';
  return `The hub cannot tell whether the holder still runs: ${cause}. ${steps.join(' ')}`;
}
