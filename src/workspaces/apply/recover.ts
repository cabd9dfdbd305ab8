import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, HubError } from '../../common/errors.js';
import { isInside } from '../../common/paths.js';
import { lockDirectory } from '../../policy/write-lock.js';
import { finishJournal, rollBack } from './close-journal.js';
import { listJournals, type ApplyJournal } from './journal.js';
import { halfDoneError } from './transaction.js';

const WATCHDOG_ATTEMPTS = 20;
const WATCHDOG_PAUSE_MS = 250;

/** Closes the journals whose process has died, and resolves to the errors of those that it could not close, by id. */
export async function recoverJournals(stateDir: string): Promise<Map<string, unknown>> {
  const errors = new Map<string, unknown>();
  for (const journal of reachableJournals(stateDir)) {
    await recoverJournal(stateDir, journal).catch((error: unknown) => errors.set(journal.id, error));
  }
  return errors;
}

/** Locks a directory of the user's for writing, once no interrupted apply is left in it. */
export async function lockCheckout(stateDir: string, directory: string, runId: string): Promise<() => void> {
  const errors = await recoverJournals(stateDir);
  const unlock = await lockDirectory(stateDir, directory, runId);
  const left = reachableJournals(stateDir).find(({ cwd }) => isInside(cwd, directory) || isInside(directory, cwd));
  if (!left) return unlock;
  unlock();
  const error = errors.get(left.id);
  if (error instanceof HubError) throw error;
  throw new HubError('write_lock_conflict', `An interrupted apply in ${left.cwd} is being cleared up.`, 'Try again.');
}

/** A journal waits while its checkout is away, as on a drive that is not plugged in. */
function reachableJournals(stateDir: string): ApplyJournal[] {
  return listJournals(stateDir)
    .map(({ journal }) => journal)
    .filter(({ cwd }) => existsSync(cwd));
}

/** A live apply holds the lock of its checkout, so getting that lock proves that the journal was abandoned. */
async function recoverJournal(stateDir: string, { id, cwd }: ApplyJournal): Promise<void> {
  const unlock = await lockDirectory(stateDir, cwd, randomUUID());
  await closeJournal(stateDir, id).finally(unlock);
}

/** Reads the journal again, because another process may have closed it before the lock was taken. */
async function closeJournal(stateDir: string, id: string): Promise<void> {
  const { journal, state } = listJournals(stateDir).find((each) => each.journal.id === id) ?? {};
  if (!journal) return;
  if (state === 'committed') {
    finishJournal(stateDir, journal);
    return;
  }
  const { failures } = await rollBack(stateDir, journal);
  if (failures.length > 0) throw halfDoneError(stateDir, journal, failures, 'An apply was interrupted');
}

/** For the watchdog of the process that wrote the journal, and that is known to be dead. */
export async function recoverAfterDeath(stateDir: string, id: string): Promise<void> {
  for (let attempt = 0; attempt < WATCHDOG_ATTEMPTS; attempt++) {
    const journal = reachableJournals(stateDir).find((each) => each.id === id);
    if (!journal) return;
    await recoverJournal(stateDir, journal)
      // On a full disk no other process gets the lock either, and closing the journal frees space.
      .catch((error: unknown) =>
        hasCode(error, 'write_lock_conflict') ? sleep(WATCHDOG_PAUSE_MS) : closeJournal(stateDir, id),
      )
      .catch(() => sleep(WATCHDOG_PAUSE_MS));
  }
}
