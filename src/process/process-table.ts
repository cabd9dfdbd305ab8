import { ownPidScope, type PidScope } from './pid-scope.js';
import { platform } from './platform/choose.js';
import type { Listing } from './platform/types.js';

/** A pid is reused, but not with the same start time. */
export interface ProcessId {
  pid: number;
  /** Empty if it could not be read. */
  started: string;
  /** Set on the owner of anything that is stored, except by version 1.0.0. */
  scope?: PidScope;
}

/** The look-ups that wait for a query which has not started yet. */
let nextQuery: { pids: Set<number>; listing: Promise<Listing> } | undefined;
let ownStart = '';

export async function listProcesses(): Promise<Listing> {
  const listing = await platform.list();
  // A list of all processes that lacks this one is wrong, whatever the exit code was.
  return listing?.some((entry) => entry.pid === process.pid) ? listing : undefined;
}

/** A listing of `pid` alone. Look-ups that are made together start one program between them. */
export async function lookUp(pid: number): Promise<Listing> {
  if (!platform.listsByProgram) return platform.list(pid);
  if (!nextQuery) {
    const pids = new Set<number>();
    const listing = Promise.resolve().then(() => {
      nextQuery = undefined;
      return pids.size === 1 ? platform.list(pid) : listProcesses();
    });
    nextQuery = { pids, listing };
  }
  nextQuery.pids.add(pid);
  return (await nextQuery.listing)?.filter((entry) => entry.pid === pid);
}

/** Undefined where a look-up takes a program, which nothing may block on. */
export function lookUpSync(pid: number): Listing {
  return platform.listAtOnce?.(pid);
}

/**
 * A child that was just started. Its start time is filled in only where that takes no waiting. One that has already
 * ended counts too: without its start time, every older process would be searched.
 */
export function identify(pid: number): ProcessId {
  return { pid, started: lookUpSync(pid)?.[0]?.started ?? '' };
}

/** Where reading a start time takes a program, it is empty until `identifyThisProcess` has resolved. */
export function thisProcess(): ProcessId {
  ownStart ||= identify(process.pid).started;
  return { pid: process.pid, started: ownStart, scope: ownPidScope() };
}

/** The owner to store in a record or a claim. It never rejects. */
export async function identifyThisProcess(): Promise<ProcessId> {
  if (!thisProcess().started) ownStart = (await lookUp(process.pid))?.[0]?.started ?? ownStart;
  return thisProcess();
}

/** False only if the system says that there is no such process, or for a negative `pid` no such group. */
export function mayExist(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'ESRCH';
  }
}
