export interface ProcessEntry {
  pid: number;
  started: string;
  /** A zombie: it has ended, and its parent has not collected it yet. */
  ended: boolean;
  parent: number;
  /** The session on Linux, the process group on macOS. A detached child leads both. */
  leader?: number;
  /** Its variables as text; empty where the platform does not show them. */
  environment: () => string;
}

/** Undefined if the platform could not be asked. A process that is missing may also be hidden from this user. */
export type Listing = ProcessEntry[] | undefined;
