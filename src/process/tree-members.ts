import type { ProcessEntry } from './platform/types.js';
import { listProcesses, type ProcessId } from './process-table.js';

/** Every process of a run inherits this variable, set to the run's id. */
export const RUN_MARKER = 'LOCAL_AGENT_HUB_RUN';

/** Enough to find a run's processes again, also from another process. */
export interface ProcessTree {
  /** Finds descendants that moved to another session and lost their parent. */
  marker?: string;
  /** The child that was started, detached. Finds what stayed in its session. */
  root?: ProcessId;
  /** Members seen before. Finds those that have dropped the marker since. */
  seen?: ProcessId[];
}

/**
 * Undefined if processes cannot be listed. Each is matched by more than its pid, so a pid that was reused is never a
 * member.
 */
export async function findMembers({ marker, root, seen = [] }: ProcessTree): Promise<ProcessId[] | undefined> {
  const others = (await listProcesses())?.filter(({ pid, ended }) => pid !== process.pid && !ended);
  if (!others) return undefined;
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
  // A Set's iterator also visits what is added on the way.
  for (const member of members) {
    for (const entry of candidates)
      if (entry.parent === member.pid && !startedBefore(entry, member)) members.add(entry);
  }
  return [...members].map(({ pid, started }) => ({ pid, started }));
}

/** False where start times are not numbers (macOS), which only widens the search. */
function startedBefore(entry: ProcessEntry, other: ProcessId): boolean {
  return Number(entry.started) < Number(other.started);
}
