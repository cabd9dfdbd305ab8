import type { ChildProcess } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { DURATIONS } from '../common/durations.js';
import { noteHoldRanOut, readLoginNote } from './login-note.js';
import { platform } from './platform/choose.js';
import { mayExist, type ProcessId } from './process-table.js';
import { isBubblewrap } from './sandbox-parent.js';
import { mayBeRefreshing } from './stored-login.js';
import { findMembers, type ProcessTree } from './tree-members.js';

const KILL_GRACE_MS = 1500;
/** The least time from SIGTERM to SIGKILL, for a CLI whose login has used up the grace. */
const LATE_GRACE_MS = 500;
const MAX_PAUSE_MS = 100;
const EXISTENCE_POLL_MS = 20;

/** A child of this process. Until it is seen to exit, its pid cannot have been reused. */
export type Child = Pick<ChildProcess, 'pid' | 'exitCode' | 'signalCode'>;

/**
 * SIGTERM to every member, then SIGKILL after 5 s. Resolves when none is left. While processes cannot be listed, the
 * root's process group is signalled instead. `child` is the root itself, and is ended whatever a listing says.
 * A CLI that may be refreshing its login gets no signal until it has saved it, or those 5 s are up.
 */
export async function endTree(tree: ProcessTree, child?: Child): Promise<void> {
  const asked = new Set<number>();
  let { seen } = tree;
  let startedAt: number | undefined;
  let killAt: number | undefined;
  for (let pauseMs = 5; ; pauseMs *= 2) {
    const members = await findMembers({ ...tree, seen });
    seen = members ?? seen;
    startedAt ??= performance.now();
    if (killAt === undefined && (await waitForLogin({ ...tree, seen }, child, startedAt))) continue;
    const targets = members ? withChild(members, child) : await findUnlisted(tree, child);
    killAt ??= Math.max(startedAt + DURATIONS.termGrace, performance.now() + LATE_GRACE_MS);
    const lateMs = performance.now() - killAt;
    const sparesSandbox = targets.length > 0 && readLoginNote(tree.marker) !== undefined;
    for (const pid of targets) {
      if (lateMs < 0 && sparesSandbox && isBubblewrap(pid)) continue;
      if (lateMs >= 0) signalProcess(pid, 'SIGKILL');
      else if (!asked.has(pid)) signalProcess(pid, 'SIGTERM');
      asked.add(pid);
    }
    if (targets.length === 0 || lateMs >= KILL_GRACE_MS) break;
    await sleep(Math.min(pauseMs, MAX_PAUSE_MS));
    if (platform.listsByProgram) await waitUntilGone(targets, lateMs < 0 ? killAt : killAt + KILL_GRACE_MS);
  }
  if (child?.pid !== undefined && platform.hasProcessGroups) signalProcess(-child.pid, 'SIGKILL');
}

/** Resolves to whether it had to wait, after which a listing is out of date. */
async function waitForLogin(tree: ProcessTree, child: Child | undefined, startedAt: number): Promise<boolean> {
  const known = tree.seen ?? (tree.root ? [tree.root] : []);
  const { marker } = tree;
  const mustWait = (): boolean => {
    const isAlive = child ? isRunning(child) : known.some(({ pid }) => mayExist(pid));
    const login = isAlive ? readLoginNote(marker) : undefined;
    if (marker === undefined || login === undefined || !mayBeRefreshing(login)) return false;
    if (performance.now() - startedAt < DURATIONS.loginHold) return true;
    noteHoldRanOut(marker);
    return false;
  };
  if (!mustWait()) return false;
  do await sleep(EXISTENCE_POLL_MS);
  while (mustWait());
  return true;
}

/** Waits with signal 0, so that processes are listed again only when there is something new to do. */
async function waitUntilGone(pids: number[], deadline: number): Promise<void> {
  while (performance.now() < deadline && pids.some(mayExist)) await sleep(EXISTENCE_POLL_MS);
}

export function isRunning({ exitCode, signalCode }: Omit<Child, 'pid'>): boolean {
  return exitCode === null && signalCode === null;
}

function withChild(members: ProcessId[], child?: Child): number[] {
  const pids = members.map(({ pid }) => pid);
  return child?.pid !== undefined && isRunning(child) && !pids.includes(child.pid) ? [...pids, child.pid] : pids;
}

/** What can be signalled without a listing. A group keeps its number for as long as it has a member. */
async function findUnlisted({ root }: ProcessTree, child?: Child): Promise<number[]> {
  if (platform.hasProcessGroups && root && mayExist(-root.pid)) return [-root.pid];
  for (const pid of withChild([], child)) await platform.killWithDescendants?.(pid);
  return withChild([], child);
}

export function signalProcess(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // The process has already ended.
  }
}
