import { locate } from './pid-scope.js';
import { listProcesses, mayExist, type ProcessId } from './process-table.js';

/** Nothing may be killed, unlocked or pruned on `unknown`. */
export type Liveness = 'alive' | 'dead' | 'unknown';

/** Waiters ask several times a second, which is too often to start `ps` or PowerShell. */
const REUSE_MS = 3000;
const TICKS_PER_QUARTER_HOUR = 9_000_000_000n;

const recentLookUps = new Map<string, Promise<Liveness>>();

/** Pass `fresh` before signalling the owner, since a start time may otherwise be a few seconds old. */
export async function livenessOf(owner: ProcessId, { fresh = false } = {}): Promise<Liveness> {
  if (!Number.isInteger(owner.pid) || owner.pid <= 0) return 'dead';
  const place = owner.scope ? locate(owner.scope) : 'here';
  if (place === 'elsewhere') return 'unknown';
  if (place === 'nested') return lookForStart(owner);
  if (place === 'before_reboot' || !mayExist(owner.pid)) return 'dead';
  if (fresh || process.platform === 'linux') return lookUp(owner);

  const key = `${owner.pid} ${owner.started}`;
  const recent =
    recentLookUps.get(key) ??
    lookUp(owner).finally(() => setTimeout(() => recentLookUps.delete(key), REUSE_MS).unref());
  recentLookUps.set(key, recent);
  return recent;
}

/** Some process has the pid. Is it the owner? */
async function lookUp({ pid, started }: ProcessId): Promise<Liveness> {
  const entry = (await listProcesses(pid))?.find((listed) => listed.pid === pid);
  if (!entry) return mayExist(pid) ? 'unknown' : 'dead';
  if (entry.ended) return 'dead';
  if (!started) return 'unknown';
  return isSameStart(entry.started, started) ? 'alive' : 'dead';
}

/** For an owner whose pid means nothing here: it is dead if no process at all began when it did. */
async function lookForStart({ started }: ProcessId): Promise<Liveness> {
  const listing = started ? await listProcesses() : undefined;
  // Without pid 1, the processes of other users are hidden.
  if (!listing?.some(({ pid }) => pid === 1)) return 'unknown';
  return listing.some((entry) => entry.started === started && !entry.ended) ? 'unknown' : 'dead';
}

/** Windows gives start times in local time, so a change of time zone moves them by whole quarters of an hour. */
function isSameStart(listed: string, stored: string): boolean {
  if (process.platform !== 'win32' || !/^\d+$/.test(stored)) return listed === stored;
  return (BigInt(listed) - BigInt(stored)) % TICKS_PER_QUARTER_HOUR === 0n;
}
