import { listDirectory } from '../common/files.js';
import { joinNul, pathspec, splitNul, type Git, type GitOptions } from './run-git.js';

export interface IndexEntry {
  path: string;
  isSubmodule: boolean;
  /** Git was told not to look at the file, by `--assume-unchanged` or `--skip-worktree`. */
  isAssumedUnchanged: boolean;
}

/** The entries of the index below `within`, or all of them. */
export async function listIndex(git: Git, within: readonly string[] = [], options?: GitOptions): Promise<IndexEntry[]> {
  const { stdout } = await git(['ls-files', '-z', '-v', '--stage', ...pathspec(within)], options);
  // An entry is "TAG MODE ID STAGE\tPATH".
  return splitNul(stdout).map((entry) => ({
    path: entry.slice(entry.indexOf('\t') + 1),
    isSubmodule: entry.startsWith('160000 ', 2),
    isAssumedUnchanged: /^[a-zS] /.test(entry),
  }));
}

/** The names of the files in `gitDir` that make up its index, which may be split. */
export function indexFileNames(gitDir: string): string[] {
  return listDirectory(gitDir).filter((name) => /^(?:index|sharedindex\.\w+)$/.test(name));
}

/** Each entry is "MODE ID\tPATH", with its path in latin1. A mode of zero removes the path. */
export async function setIndexEntries(git: Git, entries: readonly string[]): Promise<void> {
  await git(['update-index', '-z', '--index-info'], { input: Buffer.from(joinNul(entries), 'latin1') });
}

/** The id of the index's tree. Its blobs need not be there, as in a partial clone. */
export async function treeOfIndex(git: Git): Promise<string> {
  return (await git(['write-tree', '--missing-ok'])).stdout.trim();
}
