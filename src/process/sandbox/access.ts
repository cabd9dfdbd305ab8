/** What a sandboxed CLI may touch. Paths are absolute; one that does not exist is skipped. */
export interface Access {
  /** False leaves the whole disk readable. */
  confineReads: boolean;
  readable: string[];
  writable: string[];
  /** Stays read-only although it lies in a writable path. A writable path further down is writable again. */
  protected: string[];
  /** Config that the CLI must not load. A directory reads as empty and a file as `emptyConfigText`. */
  hidden: string[];
  /** A write in a hidden directory fails. Otherwise it may succeed, and is lost. */
  sealsHidden?: boolean;
  /** The CLI starts a sandbox of its own inside, which keeps its commands away from the user's services. */
  nested?: boolean;
  /** The CLI's shell starts a second sandbox inside. */
  nestsShell?: boolean;
  /** A folder that reads as empty, but for the readable and writable paths below it. */
  concealed?: string;
}

/** What a config file of this name holds when it sets nothing. */
export function emptyConfigText(file: string): string {
  return /\.json[c5]?$/i.test(file) ? '{}' : '';
}

export interface Sandbox {
  name: string;
  program: string;
  /** The command line of a second sandbox, to try inside this one. Absent if this kind never allows that. */
  innerPrefix?: string[];
  /** The command line to put in front of the CLI's own. `tempDir` may hold files that it needs. */
  prefix(access: Access, cwd: string, tempDir: string): string[];
}
