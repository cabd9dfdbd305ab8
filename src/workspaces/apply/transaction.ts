import { HubError, messageOf } from '../../common/errors.js';
import { isDiskFull } from '../../common/retry.js';
import { watchOver } from '../../process/watchdog.js';
import { finishJournal, rollBack, type Rollback } from './close-journal.js';
import type { Checkout } from './contents.js';
import { commitJournal, journalFile, openJournal, type ApplyJournal } from './journal.js';
import { runSteps } from './run-steps.js';
import type { Step } from './steps.js';

const ATTEMPTS = 3;
const RETRY_HINT = 'Free some disk space or correct the permissions that the message names, and try again.';

/**
 * Takes all of a journal's steps or none, and resolves to warnings. The caller holds the checkout's lock.
 * If this process is killed, its watchdog closes the journal.
 */
export async function runTransaction(
  stateDir: string,
  checkout: Checkout,
  journal: ApplyJournal & { steps: Step[] },
): Promise<string[]> {
  const watch = watchOver({ journal: { stateDir, id: journal.id } });
  try {
    openJournal(stateDir, journal);
    await runSteps(checkout, journal.steps);
    commitJournal(stateDir, journal.id);
  } catch (error) {
    const rollback = await rollBackPersistently(stateDir, journal);
    if (rollback.failures.length > 0) throw halfDoneError(stateDir, journal, rollback.failures, messageOf(error));
    watch.release();
    throw rolledBackError(error, rollback.keptCopies);
  }

  for (let attempt = 1; ; attempt++) {
    try {
      finishJournal(stateDir, journal);
      watch.release();
      return [];
    } catch (error) {
      if (attempt === ATTEMPTS) return [`Backups named .hub-${journal.id}-* remain for now: ${messageOf(error)}`];
    }
  }
}

async function rollBackPersistently(stateDir: string, journal: ApplyJournal): Promise<Rollback> {
  const keptCopies: string[] = [];
  for (let attempt = 1; ; attempt++) {
    const rollback = await rollBack(stateDir, journal).catch((error: unknown) => ({
      keptCopies: [],
      failures: [messageOf(error)],
    }));
    keptCopies.push(...rollback.keptCopies);
    if (rollback.failures.length === 0 || attempt === ATTEMPTS) return { ...rollback, keptCopies };
  }
}

/** The error for a failure that left the checkout as it was. */
export function rolledBackError(cause: unknown, keptCopies: string[] = []): HubError {
  if (keptCopies.length > 0) {
    const message = `${messageOf(cause)} Files that were edited meanwhile keep those edits on top of the change. Their old content is in ${keptCopies.join(', ')}.`;
    return new HubError('patch_conflict', message, 'All other files are as before. Compare each copy with its file.');
  }
  if (cause instanceof HubError && !isDiskFull(cause)) return cause;
  return new HubError('storage_failed', `${messageOf(cause)}. Nothing was changed, and the patch is kept.`, RETRY_HINT);
}

export function halfDoneError(
  stateDir: string,
  { id, cwd }: ApplyJournal,
  failures: string[],
  cause: string,
): HubError {
  return new HubError(
    'storage_failed',
    `${cause}. ${cwd} is half changed, because these could not be put back: ${failures.join(', ')}. Their old content is in the files named .hub-${id}-*.old.`,
    `Correct the cause, and the next call puts them back. To give up on that, delete ${journalFile(stateDir, id, 'open')}.`,
  );
}
