import { chmodSync, copyFileSync, lstatSync, mkdirSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { HubError } from '../../common/errors.js';
import { ancestors, isInside, pathsBelow } from '../../common/paths.js';
import { createGit, pathspec, splitNul } from '../../git/run-git.js';
import { isAtOrBelow, snapshot } from '../../git/snapshot.js';
import { diffTrees, type TreeDiff } from '../../git/tree-diff.js';
import { removePath } from '../../process/cleanup.js';
import { withTempDirectory } from '../../process/temp-directory.js';
import type { Hub } from '../hub.js';
import { copyPaths } from './copy.js';
import { worktreePaths, type Worktree } from './store.js';

export interface WorktreeDiff extends TreeDiff {
  tip: string;
  /** New files and folders that git ignores, and that the patch therefore lacks. */
  ignored: string[];
}

/** All that differs from the state the worktree began with. It needs no commit, and ignores the checkout's own `.git`. */
export async function diffWorktree({ env, settings }: Hub, worktree: Worktree): Promise<WorktreeDiff> {
  const { tree, gitDir } = worktreePaths(settings.stateDir, worktree.id);
  // Left by a hub that was killed; the caller holds the worktree's lock.
  rmSync(join(gitDir, 'index.lock'), { force: true });
  const git = createGit(tree, { env }, { gitDir });
  const within = pathsBelow(worktree.root, [worktree.cwd]);
  const leftOut = new Set(worktree.included);
  const tip = await snapshot(git, { within, leftOut, enterRepositories: true });

  const others = await git(['ls-files', '-z', '--others', '--directory', '--no-empty-directory', ...pathspec(within)]);
  const ignored = splitNul(others.stdout).filter(
    (path) =>
      !isAtOrBelow(leftOut, path) &&
      !worktree.included.some((included) => path.endsWith('/') && included.startsWith(path)),
  );
  return { ...(await diffTrees(git, worktree.base, tip)), tip, ignored };
}

/** Applies `diff` to the user's files, wholly or not at all. Their index is not touched. */
export async function applyPatch({ env, settings }: Hub, worktree: Worktree, diff: TreeDiff): Promise<void> {
  if (diff.paths.length === 0) return;
  const { root } = worktree;
  const git = createGit(root, { env }, { gitDir: worktreePaths(settings.stateDir, worktree.id).gitDir });
  const apply = async (...options: string[]): Promise<void> => {
    const args = ['apply', '--whitespace=nowarn', '--no-ignore-whitespace', ...options];
    const { exitCode, stderr } = await git(args, { input: diff.patch, allowFailure: true });
    if (exitCode !== 0) throw new HubError('patch_conflict', `The patch does not apply: ${stderr.trim()}`);
  };
  await apply('--check');

  // Git checks everything first, but does not undo a write that fails halfway.
  await withTempDirectory(async (backup) => {
    const saved = await copyPaths(root, backup, diff.paths);
    const added = diff.paths.flatMap((path) => topmostMissing(root, join(root, path)) ?? []);
    try {
      await apply();
    } catch (error) {
      added.forEach(removePath);
      for (const path of saved) restore(join(backup, path), join(root, path));
      throw error;
    }
  });
}

function exists(path: string): boolean {
  try {
    return Boolean(lstatSync(path));
  } catch {
    return false;
  }
}

function topmostMissing(root: string, path: string): string | undefined {
  return ancestors(path).findLast((candidate) => isInside(root, candidate) && !exists(candidate));
}

function restore(copy: string, original: string): void {
  const stats = lstatSync(copy);
  try {
    rmSync(original, { recursive: true, force: true });
    mkdirSync(dirname(original), { recursive: true });
    if (stats.isSymbolicLink()) return symlinkSync(readlinkSync(copy), original);
    copyFileSync(copy, original);
    chmodSync(original, stats.mode);
  } catch {
    // What cannot be replaced now could not be replaced by git either.
  }
}
