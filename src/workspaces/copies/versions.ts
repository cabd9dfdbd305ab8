import { randomUUID } from 'node:crypto';
import { copyFileSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { toPosix } from '../../common/paths.js';
import { borrowObjects } from '../../git/alternates.js';
import { objectFormatOf } from '../../git/blobs.js';
import { setIndexEntries } from '../../git/index-file.js';
import { createGit, type Git, type GitCall } from '../../git/run-git.js';
import { createEmptyGitDirectory } from '../../git/scratch.js';
import { gitMode, listEdits, type Edit } from '../edits.js';
import { exclusiveGit, objectsGit, type PrivateCopy } from './copy.js';

/**
 * Versions of one starting state, as git trees. Edits from several copies of it can be mixed into a new version, with
 * no patch that could fail to apply. The store lies in the start's folder, and goes with it.
 */
export class Versions {
  readonly git: Git;
  readonly #start: PrivateCopy;
  readonly #call: GitCall;
  readonly #gitDir: string;
  #startIndex: Promise<string> | undefined;

  constructor(start: PrivateCopy, call: GitCall) {
    this.#start = start;
    this.#call = call;
    this.#gitDir = join(start.folder, 'versions');
    createEmptyGitDirectory(this.#gitDir, {}, objectFormatOf(start.base));
    mkdirSync(join(this.#gitDir, 'objects/pack'));
    borrowObjects(this.#gitDir, start.gitDir);
    this.git = createGit(start.folder, call, { gitDir: this.#gitDir });
  }

  /** The edits from the start of `copy` to its tree `tip`. They stay usable after that copy is gone. */
  async takeEdits(copy: PrivateCopy, tip: string): Promise<Edit[]> {
    const git = objectsGit(this.#call.env, copy);
    const packName = toPosix(join(this.#gitDir, 'objects/pack/pack'));
    const input = `${tip}\n^${this.#start.base}\n`;
    await git(['pack-objects', '--revs', '--window=0', '--quiet', '--compression=1', packName], { input });
    return listEdits(git, copy.base, tip);
  }

  /** The tree of the starting state with `edits`, which hold no renames. Of two for one file, the later counts. */
  async compose(edits: readonly Edit[]): Promise<string> {
    const { base, folder } = this.#start;
    if (edits.length === 0) return base;
    const indexFile = join(this.#gitDir, `index-${randomUUID()}`);
    const git = createGit(folder, this.#call, { gitDir: this.#gitDir, indexFile });
    // Removals come first, since a folder may take the place of a file.
    const entries = [
      ...edits.flatMap(({ before, after }) => (before && !after ? `0 ${before.id}\t${before.path}` : [])),
      ...edits.flatMap(({ after }) => (after ? `${gitMode(after)} ${after.id}\t${after.path}` : [])),
    ];
    try {
      copyFileSync(await (this.#startIndex ??= this.#writeStartIndex()), indexFile);
      await setIndexEntries(git, entries);
      return (await git(['write-tree'])).stdout.trim();
    } finally {
      rmSync(indexFile, { force: true });
    }
  }

  /** Turns a fresh copy of the start into the version `tree`. */
  async checkOut(copy: PrivateCopy, tree: string): Promise<void> {
    if (tree === this.#start.base) return;
    borrowObjects(copy.gitDir, this.#gitDir);
    await exclusiveGit(this.#call.env, copy)(['read-tree', '--reset', '-u', tree]);
  }

  /** An index of the starting state, from a copy of which each version is made. */
  async #writeStartIndex(): Promise<string> {
    const { base, folder } = this.#start;
    const indexFile = join(this.#gitDir, 'index-start');
    try {
      await createGit(folder, this.#call, { gitDir: this.#gitDir, indexFile })(['read-tree', base]);
    } catch (error) {
      // A disk that is full now may have room for the next version.
      this.#startIndex = undefined;
      throw error;
    }
    return indexFile;
  }
}
