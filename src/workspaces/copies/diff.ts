import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathsBelow } from '../../common/paths.js';
import type { Env } from '../../config/setting.js';
import { isAtOrBelow } from '../../git/paths.js';
import { createGit, pathspec, splitNul, type Git } from '../../git/run-git.js';
import { ignoresCase } from '../../git/scratch.js';
import { snapshot } from '../../git/snapshot.js';
import { diffTrees, type TreeDiff } from '../../git/tree-diff.js';
import { withTempDirectory } from '../../process/temp-directory.js';
import { recordCaseRenames } from './case-renames.js';
import { objectsGit, type PrivateCopy } from './copy.js';
import { recoverBorrowedBlobs } from './own-objects.js';

/** What differs between the copy's start and its files now, below its `cwd`. It needs no lock. */
export async function diffCopy(env: Env, copy: PrivateCopy): Promise<TreeDiff> {
  return diffFromBase(env, copy, await withIndexCopy(env, copy, (git) => snapshotCopy(git, copy)));
}

export async function diffFromBase(env: Env, copy: PrivateCopy, tree: string): Promise<TreeDiff> {
  const git = objectsGit(env, copy);
  await recoverBorrowedBlobs(git, copy, tree);
  return diffTrees(git, copy.base, tree);
}

/** The tree of the copy's files now. It needs no commit, and ignores the `.git` among them. */
export async function snapshotCopy(git: Git, { root, cwd, included, tree, gitDir }: PrivateCopy): Promise<string> {
  const within = pathsBelow(root, [cwd]);
  const id = await snapshot(git, { within, leftOut: new Set(included), enterRepositories: true });
  if (!ignoresCase(gitDir) || !(await recordCaseRenames(git, tree, within[0]))) return id;
  return (await git(['write-tree', '--missing-ok'])).stdout.trim();
}

/** Lends `use` a git that writes to a duplicate of the copy's index, so that several readers can work at once. */
export function withIndexCopy<Result>(
  env: Env,
  { tree, gitDir }: PrivateCopy,
  use: (git: Git) => Promise<Result>,
): Promise<Result> {
  return withTempDirectory((temp) => {
    const indexFile = join(temp, 'index');
    if (existsSync(join(gitDir, 'index'))) cpSync(join(gitDir, 'index'), indexFile, { preserveTimestamps: true });
    return use(createGit(tree, { env }, { gitDir, indexFile }));
  });
}

/** The new files and folders that are no part of `tree`, mostly because git ignores them. Paths are from the root. */
export async function filesLeftOut(env: Env, copy: PrivateCopy, tree: string): Promise<string[]> {
  if (!existsSync(copy.tree)) return [];
  const { stdout } = await withIndexCopy(env, copy, async (git) => {
    const within = pathspec(pathsBelow(copy.root, [copy.cwd]));
    await git(['read-tree', tree]);
    return git(['ls-files', '-z', '--others', '--directory', '--no-empty-directory', ...within]);
  });
  const leftOut = new Set(copy.included);
  return splitNul(stdout).filter(
    (path) =>
      !isAtOrBelow(leftOut, path) && !copy.included.some((included) => path.endsWith('/') && included.startsWith(path)),
  );
}
