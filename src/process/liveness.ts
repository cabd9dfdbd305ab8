import { locate } from './pid-scope.js';
import { platform } from './platform/choose.js';
import { RELIST_MS } from './platform/types.js';
import { listProcesses, lookUp, mayExist, type ProcessId } from './process-table.js';

/** Nothing may be killed, unlocked or pruned on `unknown`. */
export type Liveness = 'alive' | 'dead' | 'unknown';

/**
 * Checks of start times, kept for `RELIST_MS`, since those who wait for an owner ask several times a second. Signal 0
 * shows an owner's end at once, so a listing only rules out a reused pid.
 */
const recentChecks = new Map<string, Promise<Liveness>>();

/** Pass `fresh` before signalling the owner, since its start time may otherwise have been read `RELIST_MS` ago. */
export async function livenessOf(owner: ProcessId, { fresh = false } = {}): Promise<Liveness> {
  if (!Number.isInteger(owner.pid) || owner.pid <= 0) return 'dead';
  const place = owner.scope ? locate(owner.scope) : 'here';
  if (place === 'elsewhere') return 'unknown';
  if (place === 'nested') return lookForStart(owner);
  if (place === 'before_reboot' || !mayExist(owner.pid)) return 'dead';
  if (fresh || !platform.listsByProgram) return checkStart(owner);

  const key = `${owner.pid} ${owner.started}`;
  const recent =
    recentChecks.get(key) ??
    checkStart(owner).finally(() => setTimeout(() => recentChecks.delete(key), RELIST_MS).unref());
  recentChecks.set(key, recent);
  return recent;
}

/** Whether the process that has the owner's pid is the owner. */
async function checkStart({ pid, started }: ProcessId): Promise<Liveness> {
  const entry = (await lookUp(pid))?.[0];
  if (!entry) return mayExist(pid) ? 'unknown' : 'dead';
  if (entry.ended) return 'dead';
  if (!started) return 'unknown';
  return platform.isSameStart(entry.started, started) ? 'alive' : 'dead';
}

/** For an owner whose pid means nothing here: it is dead if no process at all began when it did. */
async function lookForStart({ started }: ProcessId): Promise<Liveness> {
  const listing = started ? await listProcesses() : undefined;
  // Without pid 1, the processes of other users are hidden.
  if (!listing?.some(({ pid }) => pid === 1)) return 'unknown';
  return listing.some((entry) => entry.started === started && !entry.ended) ? 'unknown' : 'dead';
}
