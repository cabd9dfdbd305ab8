import { isUnreadable } from '../common/files.js';
import { compareFilteredFiles, type DirtyFile } from './filtered-files.js';
import { treeOfIndex } from './index-file.js';
import { isAtOrBelow } from './paths.js';
import { parseRawDiff } from './raw-diff.js';
import { joinNul, pathspec, splitNul, unopenedFolders, type Git } from './run-git.js';

/** Paths are relative to the root, with forward slashes. */
export interface SnapshotOptions {
  /** All of the working tree by default. */
  within?: readonly string[];
  /** Untracked files and folders that are not taken in, whatever the ignore rules say by now. */
  leftOut?: ReadonlySet<string>;
  /** Takes the files of a nested repository as plain files. */
  enterRepositories?: boolean;
  /** Gets each file that only its clean filter could tell from the index, which then counts as unchanged and not as changed. */
  onUndecided?: (path: string) => void;
  /** Skips and names what this user may not read in the working tree at `root`. Otherwise such a file is an error. */
  unreadable?: { root: string; found: Set<string> };
}

const PLACEHOLDER = '.local-agent-hub-placeholder';

/**
 * Brings a scratch index up to the working tree, untracked files included, and returns its tree id.
 * `git add` would do the same, but also runs `git status` in every submodule, and every clean filter.
 */
export async function snapshot(git: Git, options: SnapshotOptions = {}): Promise<string> {
  const { within = [], leftOut = new Set(), enterRepositories, onUndecided, unreadable } = options;
  // latin1 carries any bytes in a name through unchanged.
  const list = async (...args: string[]): Promise<string> => {
    const { stdoutBytes, stderr } = await git([...args, '-z', ...pathspec(within)]);
    for (const folder of unopenedFolders(stderr)) unreadable?.found.add(folder);
    return stdoutBytes.toString('latin1');
  };
  const isReadable = (path: string): boolean => {
    const name = Buffer.from(path, 'latin1');
    if (!unreadable || !isUnreadable(Buffer.concat([Buffer.from(`${unreadable.root}/`), name]))) return true;
    unreadable.found.add(name.toString());
    return false;
  };
  const update = async (entries: string[], ...args: string[]): Promise<void> => {
    if (entries.length > 0)
      await git(['update-index', '-z', ...args], { input: Buffer.from(joinNul(entries), 'latin1') });
  };
  const listUntracked = async (): Promise<string[]> =>
    splitNul(await list('ls-files', '--others', '--exclude-standard')).filter(
      (path) => !isAtOrBelow(leftOut, Buffer.from(path, 'latin1').toString()) && isReadable(path),
    );

  const tracked = parseDirtyFiles(await list('diff-files', '--raw', '--ignore-submodules=dirty')).filter(({ path }) =>
    isReadable(path),
  );
  const deleted = tracked.filter(({ mode }) => mode === undefined).map(({ path }) => path);
  const modified = tracked.filter(({ mode }) => mode !== undefined).map(({ path }) => path);
  const filtered = await compareFilteredFiles(git, { within, tracked, listUntracked, onUndecided });
  await update(deleted, '--force-remove', '--stdin');
  await update(filtered.entries, '--index-info');

  let untracked = await listUntracked();
  const placeholders = new Set<string>();
  while (enterRepositories) {
    // Git enters a nested repository once the index has an entry below it.
    const next = untracked.filter(isRepository).map((folder) => folder + PLACEHOLDER);
    if (next.every((path) => placeholders.has(path))) break;
    const blob = (await git(['hash-object', '--stdin'], { input: '' })).stdout.trim();
    await update(
      next.map((path) => `100644 ${blob}\t${path}`),
      '--index-info',
    );
    for (const path of next) placeholders.add(path);
    untracked = await listUntracked();
  }
  await update([...placeholders], '--force-remove', '--stdin');

  await update(
    [...modified, ...untracked.filter((path) => !isRepository(path))].filter((path) => !filtered.paths.has(path)),
    '--add',
    '--remove',
    '--replace',
    '--stdin',
  );
  return treeOfIndex(git);
}

function parseDirtyFiles(output: string): DirtyFile[] {
  return parseRawDiff(output).map(({ status, before, after }) => ({
    path: before.path,
    indexMode: before.mode,
    // After `git add --intent-to-add`, the index has the name but no content.
    id: status === 'A' ? undefined : before.id,
    mode: status === 'D' ? undefined : after.mode,
  }));
}

/** Git lists a repository of its own with a slash at the end. */
function isRepository(path: string): boolean {
  return path.endsWith('/');
}
