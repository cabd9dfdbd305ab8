import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { listDirectory } from '../../common/files.js';
import { pathsBelow } from '../../common/paths.js';
import type { Env } from '../../config/setting.js';
import { treeOfIndex } from '../../git/index-file.js';
import { isAtOrBelow } from '../../git/paths.js';
import { createGit, pathspec, splitNul, type Git } from '../../git/run-git.js';
import { ignoresCase } from '../../git/scratch.js';
import { snapshot } from '../../git/snapshot.js';
import { diffTrees, writePatch, type TreeDiff } from '../../git/tree-diff.js';
import { removePath } from '../../process/cleanup.js';
import { withTempDirectory } from '../../process/temp-directory.js';
import { recordCaseRenames } from './case-renames.js';
import { objectsGit, type PrivateCopy } from './copy.js';
import { recoverBorrowedBlobs } from './own-objects.js';

const PATCH_NAME = /^[\da-f]+\.diff(?:\.counts)?$/;

export async function diffFromBase(env: Env, copy: PrivateCopy, tree: string): Promise<TreeDiff> {
  return diffTrees(objectsGit(env, copy), copy.base, tree, await patchFromBase(env, copy, tree));
}

/** The file with the patch from the copy's start to `tree`. It stays in the copy's folder, so git makes it only once. */
export async function patchFromBase(env: Env, copy: PrivateCopy, tree: string): Promise<string> {
  const [git, file] = [objectsGit(env, copy), join(copy.folder, `${tree}.diff`)];
  await recoverBorrowedBlobs(git, copy, tree);
  await writePatch(git, copy.base, tree, file);
  return file;
}

/** Frees the space of the copy's other patches. The caller holds its lock. */
export function keepOnlyPatch({ folder }: PrivateCopy, patchFile: string): void {
  const files = listDirectory(folder).flatMap((name) => (PATCH_NAME.test(name) ? join(folder, name) : []));
  files.filter((file) => !file.startsWith(patchFile)).forEach(removePath);
}

/** The tree of the copy's files now. It needs no commit, and ignores the `.git` among them. */
export async function snapshotCopy(git: Git, { root, cwd, included, tree, gitDir }: PrivateCopy): Promise<string> {
  const within = pathsBelow(root, [cwd]);
  const id = await snapshot(git, { within, leftOut: new Set(included), enterRepositories: true });
  if (!ignoresCase(gitDir) || !(await recordCaseRenames(git, tree, within[0]))) return id;
  return treeOfIndex(git);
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

/** What a run of the tests leaves, and the next one makes again. It is nobody's work. */
const TOOL_CACHE =
  /(?:^|\/)(?:(?:__pycache__|\.(?:pytest|mypy|ruff)_cache|\.nyc_output|\.turbo)\/|\.(?:eslintcache|coverage)$)|\.tsbuildinfo$/;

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
      !TOOL_CACHE.test(path) &&
      !isAtOrBelow(leftOut, path) &&
      !copy.included.some((included) => path.endsWith('/') && included.startsWith(path)),
  );
}
