import { setTimeout as sleep } from 'node:timers/promises';
import { listProcesses, type ProcessEntry, type ProcessId } from './process-table.js';

/** Every process of a run inherits this variable, set to the run's id. */
export const RUN_MARKER = 'LOCAL_AGENT_HUB_RUN';

const TERM_GRACE_MS = 5000;
const KILL_GRACE_MS = 1500;

/** Enough to find a run's processes again, also from another process. */
export interface ProcessTree {
  /** Finds descendants that moved to another session and lost their parent. */
  marker?: string;
  /** The child that was started, detached. Finds what stayed in its session. */
  root?: ProcessId;
  /** Members seen before. Finds those that have dropped the marker since. */
  seen?: ProcessId[];
}

/** SIGTERM to every member, then SIGKILL after 5 s. Resolves when none is left. */
export async function endTree(tree: ProcessTree): Promise<void> {
  const killAt = Date.now() + TERM_GRACE_MS;
  const asked = new Set<number>();
  let members = findMembers(tree);
  for (let pauseMs = 5; members.length > 0 && Date.now() < killAt + KILL_GRACE_MS; pauseMs *= 2) {
    for (const { pid } of members) {
      if (Date.now() >= killAt) signalProcess(pid, 'SIGKILL');
      else if (!asked.has(pid)) signalProcess(pid, 'SIGTERM');
      asked.add(pid);
    }
    await sleep(Math.min(pauseMs, 100));
    members = findMembers({ ...tree, seen: members });
  }
}

/** Each is matched by more than its pid, so a pid that was reused is never a member. */
export function findMembers({ marker, root, seen = [] }: ProcessTree): ProcessId[] {
  const others = listProcesses().filter((entry) => entry.pid !== process.pid);
  const known = new Map([...seen, ...(root ? [root] : [])].map(({ pid, started }) => [pid, started]));
  const rootWasReused = others.some(({ pid, started }) => pid === root?.pid && started !== root.started);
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

export function signalProcess(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It ended by itself.
  }
}

/** False where start times are not numbers (macOS), which only widens the search. */
function startedBefore(entry: ProcessEntry, other: ProcessId): boolean {
  return Number(entry.started) < Number(other.started);
}
