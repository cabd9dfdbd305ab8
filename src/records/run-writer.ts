import { appendFileSync, truncateSync } from 'node:fs';
import { messageOf } from '../common/errors.js';
import { writePrivateFile } from '../common/files.js';
import { runFile } from './store.js';

type WholeFile = 'record' | 'request' | 'patch' | 'result';

/** Writes the files of one run, and keeps what the disk refused until `retry` gets it there. No method throws. */
export class RunWriter {
  /** Why the last write that failed did so. */
  problem = '';
  /** Whether a reader can find the run. */
  hasRecord = false;

  readonly #stateDir: string;
  readonly #runId: string;
  readonly #unsaved = new Map<WholeFile, string | Buffer>();
  #unsavedEvents = '';
  #savedEventBytes = 0;

  constructor(stateDir: string, runId: string) {
    this.#stateDir = stateDir;
    this.#runId = runId;
  }

  get isSaved(): boolean {
    return this.#unsaved.size === 0 && this.#unsavedEvents === '';
  }

  isUnsaved(name: WholeFile): boolean {
    return this.#unsaved.has(name);
  }

  write(name: WholeFile, content: string | Buffer): void {
    this.#unsaved.set(name, content);
    this.#attempt(() => {
      writePrivateFile(runFile(this.#stateDir, this.#runId, name), content);
      this.#unsaved.delete(name);
      this.hasRecord ||= name === 'record';
    });
  }

  appendEvent(line: string): void {
    const isBehind = this.#unsavedEvents !== '';
    this.#unsavedEvents += line;
    if (!isBehind) this.#saveEvents();
  }

  /** The result goes first: where there is room for only some of the files, it is the one that was paid for. */
  retry(): void {
    for (const name of ['result', 'record', 'patch', 'request'] as const) {
      const content = this.#unsaved.get(name);
      if (content !== undefined) this.write(name, content);
    }
    if (this.#unsavedEvents === '') return;
    // A failed append may have left a part of a line.
    this.#attempt(() => truncateSync(runFile(this.#stateDir, this.#runId, 'events'), this.#savedEventBytes));
    this.#saveEvents();
  }

  #saveEvents(): void {
    this.#attempt(() => {
      appendFileSync(runFile(this.#stateDir, this.#runId, 'events'), this.#unsavedEvents, { mode: 0o600 });
      this.#savedEventBytes += Buffer.byteLength(this.#unsavedEvents);
      this.#unsavedEvents = '';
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
