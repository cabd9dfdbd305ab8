export interface ProcessEntry {
  pid: number;
  started: string;
  /** The same in milliseconds since 1970, on Windows. */
  startedAt?: number;
  /** A zombie: it has ended, and its parent has not collected it yet. */
  ended: boolean;
  parent: number;
  /** The session on Linux, the process group on macOS. A detached child leads both. */
  leader?: number;
  /** The process's variables as text; empty where the platform does not show them. */
  environment: () => string;
}

/** Undefined if the platform could not be asked. A process that is missing may also be hidden from this user. */
export type Listing = ProcessEntry[] | undefined;

/** What the hub asks of an operating system about its processes. No method rejects, or blocks on another program. */
export interface Platform {
  /** All processes, or only `pid`. */
  list(pid?: number): Promise<Listing>;
  /** The same for one process, where no program is needed to answer. */
  listAtOnce?: (pid: number) => Listing;
  /** Whether each listing starts a program. A wait then relies on signal 0, and lists only every `RELIST_MS`. */
  listsByProgram: boolean;
  showsEnvironments: boolean;
  hasProcessGroups: boolean;
  /** Whether two readings of a start time are of the same moment. */
  isSameStart(listed: string, stored: string): boolean;
  /** Ends a live process and its descendants without a listing, where there are no process groups to signal. */
  killWithDescendants?: (pid: number) => Promise<void>;
}

/** How long a listing that took a program stays in use. */
export const RELIST_MS = 30_000;
