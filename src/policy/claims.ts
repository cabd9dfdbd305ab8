import { join } from 'node:path';
import { HubError, messageOf } from '../common/errors.js';
import { listDirectory, readJson, writePrivateFile } from '../common/files.js';
import { asObject, isObject } from '../common/json.js';
import { removePath } from '../process/cleanup.js';
import { isAlive, thisProcess, type ProcessId } from '../process/process-table.js';
import { endTree } from '../process/tree.js';
import { watchOver } from '../process/watchdog.js';
import { withFileLock } from './file-lock.js';

/** A run's hold on something that all of the user's hubs share. It lasts as long as its owner lives. */
export interface Claim {
  version: 1;
  runId: string;
  owner: ProcessId;
  subject: string;
  /** Its place among the claims in its folder. */
  turn: number;
}

/**
 * Files a claim in `folder`, and resolves to the function that withdraws it.
 * `check` sees the other live claims while no new one can appear, and throws to refuse.
 */
export async function stakeClaim(
  folder: string,
  { runId, subject }: Pick<Claim, 'runId' | 'subject'>,
  check: (others: Claim[]) => void,
): Promise<() => void> {
  await dropDeadClaims(folder);
  const file = join(folder, `${runId}.json`);
  const watch = watchOver({ paths: [file] });
  try {
    await withFileLock(join(folder, 'claims'), () => {
      const others = readClaims(folder);
      check(others);
      const turn = (others.at(-1)?.turn ?? 0) + 1;
      writePrivateFile(
        file,
        JSON.stringify({ version: 1, runId, owner: thisProcess(), subject, turn } satisfies Claim),
      );
    });
  } catch (error) {
    watch.release();
    throw error instanceof HubError ? error : new HubError('storage_failed', `Cannot take a lock: ${messageOf(error)}`);
  }
  return () => {
    removePath(file);
    watch.release();
  };
}

/** In the order they were filed. */
export function readClaims(folder: string): Claim[] {
  return listDirectory(folder)
    .filter((name) => name.endsWith('.json'))
    .map((name) => readJson(join(folder, name)))
    .filter((claim): claim is Claim => isObject(asObject(claim).owner))
    .sort((a, b) => a.turn - b.turn);
}

/** A dead owner's agent may still be writing, so it is ended before the claim is freed. */
export async function dropDeadClaims(folder: string): Promise<void> {
  const dead = readClaims(folder).filter(({ owner }) => !isAlive(owner));
  await Promise.all(dead.map(({ runId }) => endTree({ marker: runId })));
  for (const { runId } of dead) removePath(join(folder, `${runId}.json`));
}
