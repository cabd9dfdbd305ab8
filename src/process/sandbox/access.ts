/** What a sandboxed CLI may touch. Paths are absolute; one that does not exist is skipped. */
export interface Access {
  /** False leaves the whole disk readable. */
  confineReads: boolean;
  readable: string[];
  writable: string[];
  /** Stays read-only although it lies in a writable path. */
  protected: string[];
  /** Config that the CLI must not load. A directory reads as empty and a file as `{}`. */
  hidden: string[];
}

export interface Sandbox {
  name: string;
  /** The command line to put in front of the CLI's own. `tempDir` may hold files that it needs. */
  prefix(access: Access, cwd: string, tempDir: string): string[];
}
