import { createHash, randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { startStopwatch } from '../common/awake-time.js';
import { DURATIONS } from '../common/durations.js';
import { readText, writePrivateFile } from '../common/files.js';
import { realPathOrGiven } from '../common/paths.js';
import { watchOver } from '../process/watchdog.js';
import { takeFileLock } from './file-lock.js';

const POLL_MS = 50;
/** A token that falls due while a CLI is starting would be refreshed by all that started together. */
const START_MS = 15_000;
/** After so many processes have held the lock and refreshed nothing, the login is dead or not in use. */
const MAX_MISSED_REFRESHES = 2;
/** The CLI of a hub that was killed lives on for less than this, and may still be refreshing. */
const ABANDONED_MS = DURATIONS.loginHold + 3000;

export interface RefreshRequest {
  stateDir: string;
  /** Stands for the login: its file, under any of its names. */
  file: string;
  /** Whether a process would refresh the login if it used it after so long. */
  isDueWithin: (ms: number) => boolean;
  signal?: AbortSignal;
}

/**
 * Lets one process at a time, in any hub, start on a login that needs a refresh, and all of them once it needs none.
 * Resolves to the function to call when the process has ended, or has shown that it refreshes nothing.
 */
export async function queueForRefresh(request: RefreshRequest): Promise<() => void> {
  const { stateDir, file, isDueWithin, signal } = request;
  const needsRefresh = (): boolean => isDueWithin(START_MS);
  if (!needsRefresh()) return () => undefined;
  const name = createHash('sha256').update(realPathOrGiven(file));
  const path = join(stateDir, 'logins', name.digest('hex').slice(0, 32));
  const unlock = await waitForLock(path, request);
  if (!unlock) return () => undefined;

  const watch = watchOver({ paths: [`${path}.lock`] });
  const wasDue = isDueWithin(0);
  let isHeld = true;
  const leaveQueue = (): void => {
    if (!isHeld) return;
    isHeld = false;
    clearInterval(poll);
    // A process that was stopped says nothing of the login.
    if (!signal?.aborted && wasDue && isDueWithin(0)) noteMissedRefresh(path);
    unlock();
    watch.release();
  };
  const poll = setInterval(() => needsRefresh() || leaveQueue(), POLL_MS).unref();
  return leaveQueue;
}

/** Undefined if there is no more reason to wait. A state folder that cannot hold the lock stops no run either. */
async function waitForLock(path: string, { isDueWithin, signal }: RefreshRequest): Promise<(() => void) | undefined> {
  const waitedMs = startStopwatch();
  const notes = new Set([readText(path)]);
  try {
    return await takeFileLock(path, ABANDONED_MS, () => {
      signal?.throwIfAborted();
      const missedRefreshes = notes.add(readText(path)).size - 1;
      if (!isDueWithin(START_MS) || missedRefreshes >= MAX_MISSED_REFRESHES || waitedMs() > DURATIONS.refreshQueue)
        throw new Error('The wait for a refresh is over.');
    });
  } catch {
    signal?.throwIfAborted();
    return undefined;
  }
}

/** Changes the text of the file at `path`. The processes that wait count how often it changes. */
function noteMissedRefresh(path: string): void {
  try {
    writePrivateFile(path, randomUUID());
  } catch {
    // The waiting processes then take the lock one by one.
  }
}
