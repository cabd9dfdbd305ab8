import { createHash, randomUUID } from 'node:crypto';
import {
  chmodSync,
  constants,
  copyFileSync,
  createReadStream,
  existsSync,
  lstatSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  writeFileSync,
  type PathLike,
} from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { makePrivateDirectory } from '../../common/files.js';
import { toPosix } from '../../common/paths.js';
import { objectFormatOf } from '../../git/blobs.js';
import { createGit, joinNul, type GitCall } from '../../git/run-git.js';

/** Setting up a stream takes longer than reading a small file, which counts when thousands are rolled back. */
const MAX_WHOLE_READ_BYTES = 1024 * 1024;
/** `git merge-file` exits with the number of conflicts, up to this. A higher code is an error. */
const MAX_CONFLICTS = 127;

/** The user's directory that a patch goes into, with all that a merge needs. */
export interface Checkout {
  cwd: string;
  contents: Contents;
  call: GitCall;
}

/** The git id of a file or symlink, in the hash that made `exampleId`. */
export async function contentId(file: PathLike, exampleId: string): Promise<string> {
  const hash = createHash(objectFormatOf(exampleId));
  const stats = lstatSync(file);
  const target = stats.isSymbolicLink() ? readlinkSync(file, 'buffer') : undefined;
  hash.update(`blob ${target?.length ?? stats.size}\0`);
  if (target || stats.size <= MAX_WHOLE_READ_BYTES) hash.update(target ?? readFileSync(file));
  else await pipeline(createReadStream(file), hash);
  return hash.digest('hex');
}

/** Every version of the files that a patch touches, each as a plain file that is named by its git id. */
export class Contents {
  readonly #folder: string;
  readonly #call: GitCall;

  constructor(folder: string, call: GitCall) {
    this.#folder = folder;
    this.#call = call;
    makePrivateDirectory(folder);
  }

  fileOf(id: string): string {
    return join(this.#folder, id);
  }

  /** Takes blobs from a git directory that converts nothing. */
  async addBlobs(gitDir: string, ids: readonly string[]): Promise<void> {
    const indexFile = this.#temporaryFile();
    const git = createGit(this.#folder, this.#call, { gitDir, indexFile });
    await git(['update-index', '-z', '--index-info'], { input: joinNul(ids.map((id) => `100644 ${id}\t${id}`)) });
    await git(['checkout-index', '--all', '--force']);
    rmSync(indexFile, { force: true });
  }

  /** Takes a copy of a file or symlink, and resolves to the id of what was copied. */
  async addFile(file: PathLike, exampleId: string): Promise<string> {
    const id = await contentId(file, exampleId);
    if (existsSync(this.fileOf(id))) return id;
    const copy = this.#temporaryFile();
    if (lstatSync(file).isSymbolicLink()) writeFileSync(copy, readlinkSync(file, 'buffer'));
    else copyFileSync(file, copy, constants.COPYFILE_FICLONE);
    return this.#keep(copy, exampleId);
  }

  async addBytes(bytes: Buffer, exampleId: string): Promise<string> {
    const file = this.#temporaryFile();
    writeFileSync(file, bytes);
    return this.#keep(file, exampleId);
  }

  /** The id of the three-way merge, or undefined if the two sides clash or are not text. No merge driver runs. */
  async merge(ours: string, base: string | undefined, theirs: string): Promise<string | undefined> {
    const [result, empty] = [this.#temporaryFile(), join(this.#folder, 'empty')];
    writeFileSync(empty, '');
    copyFileSync(this.fileOf(ours), result);
    chmodSync(result, 0o600);
    // The user's diff3 style would turn some clean merges into conflicts.
    const config = { 'merge.conflictStyle': 'merge' };
    const git = createGit(this.#folder, this.#call, { gitDir: join(this.#folder, 'no-repository'), config });
    const files = [result, base === undefined ? empty : this.fileOf(base), this.fileOf(theirs)].map(toPosix);
    const { exitCode, stderr } = await git(['merge-file', '--', ...files], { allowFailure: true });
    if (exitCode === 0) return this.#keep(result, ours);
    rmSync(result, { force: true });
    if (Number(exitCode) <= MAX_CONFLICTS || stderr.includes('Cannot merge binary')) return undefined;
    throw new Error(`git merge-file failed: ${stderr.trim()}`);
  }

  async #keep(file: string, exampleId: string): Promise<string> {
    const id = await contentId(file, exampleId);
    renameSync(file, this.fileOf(id));
    return id;
  }

  #temporaryFile(): string {
    return join(this.#folder, `${randomUUID()}.tmp`);
  }
}
