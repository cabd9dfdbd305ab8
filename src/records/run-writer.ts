import { appendFileSync, truncateSync } from 'node:fs';
import { messageOf } from '../common/errors.js';
import { writePrivateFile } from '../common/files.js';
import { runFile } from './store.js';

type WholeFile = 'record' | 'request' | 'patch' | 'result';
type Journal = 'events' | 'steps';

/** Enough for a reader that polls. A file that is held for longer is left to `retry`, which blocks nothing. */
const HELD_WAIT_MS = 15;

/** Writes the files of one run, and keeps what the disk refused until `retry` gets it there. No method throws. */
export class RunWriter {
  /** Why the last write that failed did so. */
  problem = '';
  /** Whether a reader can find the run. */
  hasRecord = false;

  readonly #stateDir: string;
  readonly #runId: string;
  readonly #unsaved = new Map<WholeFile, string | Buffer>();
  readonly #journals = { steps: { unsaved: '', savedBytes: 0 }, events: { unsaved: '', savedBytes: 0 } };

  constructor(stateDir: string, runId: string) {
    this.#stateDir = stateDir;
    this.#runId = runId;
  }

  get isSaved(): boolean {
    return this.#unsaved.size === 0 && Object.values(this.#journals).every(({ unsaved }) => unsaved === '');
  }

  isUnsaved(name: WholeFile): boolean {
    return this.#unsaved.has(name);
  }

  write(name: WholeFile, content: string | Buffer): void {
    this.#unsaved.set(name, content);
    this.#attempt(() => {
      writePrivateFile(runFile(this.#stateDir, this.#runId, name), content, { waitMs: HELD_WAIT_MS });
      this.#unsaved.delete(name);
      this.hasRecord ||= name === 'record';
    });
  }

  append(name: Journal, entry: object): void {
    const journal = this.#journals[name];
    const isBehind = journal.unsaved !== '';
    journal.unsaved += `${JSON.stringify(entry)}\n`;
    if (!isBehind) this.#saveJournal(name);
  }

  /** The result goes first: where there is room for only some of the files, it is the one that was paid for. */
  retry(): void {
    for (const name of ['result', 'record', 'patch', 'request'] as const) {
      const content = this.#unsaved.get(name);
      if (content !== undefined) this.write(name, content);
    }
    for (const name of ['steps', 'events'] as const) {
      const { unsaved, savedBytes } = this.#journals[name];
      if (unsaved === '') continue;
      // A failed append may have left a part of a line.
      this.#attempt(() => truncateSync(runFile(this.#stateDir, this.#runId, name), savedBytes));
      this.#saveJournal(name);
    }
  }

  #saveJournal(name: Journal): void {
    const journal = this.#journals[name];
    this.#attempt(() => {
      appendFileSync(runFile(this.#stateDir, this.#runId, name), journal.unsaved, { mode: 0o600 });
      journal.savedBytes += Buffer.byteLength(journal.unsaved);
      journal.unsaved = '';
    });
  }

  #attempt(write: () => void): void {
    try {
      write();
    } catch (error) {
      this.problem = messageOf(error);
    }
  }
}
