import { listFromCommand, listFromCommandSync } from './listing/command.js';
import type { Listing } from './listing/entry.js';
import { listFromProc } from './listing/proc.js';
import { ownPidScope, type PidScope } from './pid-scope.js';

/** A pid is reused, but not with the same start time. */
export interface ProcessId {
  pid: number;
  /** Empty if it could not be read. */
  started: string;
  /** Set on the owner of anything that is stored, except by version 1.0.0. */
  scope?: PidScope;
}

/** All processes, or only `pid`. */
export async function listProcesses(pid?: number): Promise<Listing> {
  const listing = process.platform === 'linux' ? listFromProc(pid) : await listFromCommand(pid);
  // A list of all processes that lacks this one is wrong, whatever the exit code was.
  return pid !== undefined || listing?.some((entry) => entry.pid === process.pid) ? listing : undefined;
}

/** Blocks while `ps` or PowerShell runs, so it is only for what a process asks once. */
export function lookUpSync(pid: number): Listing {
  return process.platform === 'linux' ? listFromProc(pid) : listFromCommandSync(pid);
}

/**
 * A child that was just started. Its start time is filled in only where that takes no waiting. One that has already
 * ended counts too: without its start time, every older process would be searched.
 */
export function identify(pid: number): ProcessId {
  return { pid, started: (process.platform === 'linux' ? listFromProc(pid)?.[0]?.started : undefined) ?? '' };
}

let ownStart: string | undefined;

/** Where reading a start time takes a query, it is empty until `identifyThisProcess` has resolved. */
export function thisProcess(): ProcessId {
  ownStart ||= identify(process.pid).started;
  return { pid: process.pid, started: ownStart, scope: ownPidScope() };
}

/** The owner to store in a record or a claim. It never rejects. */
export async function identifyThisProcess(): Promise<ProcessId> {
  if (!thisProcess().started) ownStart = (await listProcesses(process.pid))?.[0]?.started || ownStart;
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
