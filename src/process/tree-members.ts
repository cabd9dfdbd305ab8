import { membersByLifetime, waitForKeeper } from './members-by-lifetime.js';
import { platform } from './platform/choose.js';
import type { ProcessEntry } from './platform/types.js';
import { listProcesses, type ProcessId } from './process-table.js';
import { readRootLifetime, type Lifetime } from './root-lifetime.js';

/** Every process of a run inherits this variable, set to the run's id. */
export const RUN_MARKER = 'LOCAL_AGENT_HUB_RUN';

/** Enough to find a run's processes again, also from another process. */
export interface ProcessTree {
  /** Finds descendants that moved to another session and lost their parent. */
  marker?: string;
  /** The child that was started, detached. Finds what stayed in its session. */
  root?: ProcessId;
  /** Members seen before. Finds those that have dropped the marker since. */
  seen?: TreeMember[];
}

export interface TreeMember extends ProcessId {
  /** Up to the listing that showed it, on Windows. */
  lifetime?: Lifetime;
}

/**
 * Undefined if processes cannot be listed. Each is matched by more than its pid, so a pid that was reused is never a
 * member.
 */
export async function findMembers({ marker, root, seen = [] }: ProcessTree): Promise<TreeMember[] | undefined> {
  const notedAs = platform.showsEnvironments ? undefined : marker;
  // Nothing could match, and a listing takes PowerShell about a second.
  if (notedAs !== undefined && !root && seen.length === 0 && !readRootLifetime(notedAs)) return [];
  const others = (await listProcesses())?.filter(({ pid, ended }) => pid !== process.pid && !ended);
  const listedAt = Date.now();
  if (!others) {
    if (notedAs !== undefined) await waitForKeeper(notedAs);
    return undefined;
  }
  const known = new Map([...seen, ...(root?.started ? [root] : [])].map(({ pid, started }) => [pid, started]));
  const rootWasReused = others.some(
    ({ pid, started }) => pid === root?.pid && root.started && started !== root.started,
  );
  const candidates = others.filter((entry) => !root || !startedBefore(entry, root));

  const members = new Set(
    candidates.filter(
      (entry) =>
        known.get(entry.pid) === entry.started ||
        (root !== undefined && !rootWasReused && entry.leader === root.pid) ||
        (marker !== undefined && entry.environment().includes(`${RUN_MARKER}=${marker}`)),
    ),
  );
  const noted = notedAs === undefined ? undefined : readRootLifetime(notedAs);
  const lifetimes = [noted, ...seen.map(({ lifetime }) => lifetime)].flatMap((each) => each ?? []);
  for (const entry of membersByLifetime(candidates, lifetimes)) members.add(entry);
  // A Set's iterator also visits what is added on the way.
  for (const member of members) {
    for (const entry of candidates)
      if (entry.parent === member.pid && !startedBefore(entry, member)) members.add(entry);
  }
  return [...members].map(({ pid, started, startedAt }) => ({
    pid,
    started,
    ...(startedAt !== undefined && { lifetime: { pid, from: startedAt, until: listedAt } }),
  }));
}

/** False where start times are not numbers (macOS), which only widens the search. */
function startedBefore(entry: ProcessEntry, other: ProcessId): boolean {
  return Number(entry.started) < Number(other.started);
}
