// On Windows a process keeps the pid of its parent after that parent has ended. Pids are reused quickly there, so such
// a process counts as a member only if it began while the pid was known to be a member's.
import { setTimeout as sleep } from 'node:timers/promises';
import { DURATIONS } from '../common/durations.js';
import type { ProcessEntry } from './platform/types.js';
import { mayExist } from './process-table.js';
import { readRootLifetime, TOUCH_MS, type Lifetime } from './root-lifetime.js';

/** The system stamps a process's start with a coarser clock than Node's. */
const CLOCK_SLACK_MS = 50;
/** A member lives on for a moment after it was last seen, until it is ended or its keeper touches the file again. */
const UNSEEN_MS = 2 * TOUCH_MS;
const KILL_WAIT_MS = 2000;
const POLL_MS = 50;

/** The processes that `lifetimes` describe, and their children, whether or not they themselves still run. */
export function membersByLifetime(listing: ProcessEntry[], lifetimes: Lifetime[]): ProcessEntry[] {
  return lifetimes.flatMap(({ pid, from, until }) => {
    const holder = listing.find((entry) => entry.pid === pid);
    const heldSince = holder?.startedAt ?? Infinity;
    const beganIn = ({ startedAt }: ProcessEntry, end: number): boolean =>
      startedAt !== undefined && startedAt >= from - CLOCK_SLACK_MS && startedAt <= end;
    if (holder && beganIn(holder, until + CLOCK_SLACK_MS)) return [holder];
    return listing.filter(
      (entry) => entry.parent === pid && beganIn(entry, Math.min(until + UNSEEN_MS, heldSince - 1)),
    );
  });
}

/** Without a listing, only its keeper can end the CLI of a hub that died. Resolves once it has, or cannot be expected to. */
export async function waitForKeeper(marker: string): Promise<void> {
  const root = readRootLifetime(marker);
  if (!root || Date.now() - root.until > KILL_WAIT_MS || mayExist(root.owner)) return;
  const giveUpAt = performance.now() + DURATIONS.orphanGrace + KILL_WAIT_MS;
  while (mayExist(root.pid) && performance.now() < giveUpAt) await sleep(POLL_MS);
}
