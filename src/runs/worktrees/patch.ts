import { cpSync, existsSync, mkdirSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import { pathsBelow } from '../../common/paths.js';
import { createGit, pathspec, splitNul, type Git } from '../../git/run-git.js';
import { isAtOrBelow, snapshot } from '../../git/snapshot.js';
import { diffTrees, type TreeDiff } from '../../git/tree-diff.js';
import { withTempDirectory } from '../../process/temp-directory.js';
import type { Edit } from '../../workspaces/edits.js';
import type { Hub } from '../hub.js';
import { findLostFiles, lostFilesWarning, resetInCheckout, resetInIndex } from './lost-files.js';
import { recoverBorrowedBlobs } from './own-objects.js';
import { worktreePaths, type Worktree } from './store.js';

export interface WorktreeDiff extends TreeDiff {
  tip: string;
  /** New files and folders that git ignores, and that the patch therefore lacks. */
  ignored: string[];
}

export interface PresentTree {
  tree: string;
  warnings: string[];
}

/** All that differs from the starting state as a turn ends. The caller holds the worktree's lock. */
export async function diffWorktree(hub: Hub, worktree: Worktree): Promise<WorktreeDiff> {
  const git = lockedGit(hub, worktree);
  const tip = await snapshotWorktree(git, worktree);

  const within = pathspec(pathsBelow(worktree.root, [worktree.cwd]));
  const others = await git(['ls-files', '-z', '--others', '--directory', '--no-empty-directory', ...within]);
  const leftOut = new Set(worktree.included);
  const ignored = splitNul(others.stdout).filter(
    (path) =>
      !isAtOrBelow(leftOut, path) &&
      !worktree.included.some((included) => path.endsWith('/') && included.startsWith(path)),
  );
  return { ...(await diffFromBase(hub, worktree, tip)), tip, ignored };
}

export async function diffFromBase(hub: Hub, worktree: Worktree, tree: string): Promise<TreeDiff> {
  const git = objectsGit(hub, worktree);
  await recoverBorrowedBlobs(hub, git, worktree, tree);
  return diffTrees(git, worktree.base, tree);
}

/** What an apply would merge: the agent's result, and the edits made by hand since. It needs no lock. */
export async function presentTree(hub: Hub, worktree: Worktree): Promise<PresentTree> {
  const { tree: checkout, gitDir } = worktreePaths(hub.settings.stateDir, worktree.id);
  if (!existsSync(checkout)) {
    const warnings = ['The worktree is gone, so this is the patch that its last run saved.'];
    return { tree: worktree.tip ?? worktree.base, warnings };
  }
  return withTempDirectory((temp) => {
    const indexFile = join(temp, 'index');
    if (existsSync(join(gitDir, 'index'))) cpSync(join(gitDir, 'index'), indexFile, { preserveTimestamps: true });
    return takeHandEdits(hub, createGit(checkout, { env: hub.env }, { gitDir, indexFile }), worktree);
  });
}

/** Puts the lost files back before a follow-up, so that their loss is not taken for the agent's doing. */
export async function prepareForFollowUp(hub: Hub, worktree: Worktree): Promise<PresentTree> {
  const { tree: checkout } = worktreePaths(hub.settings.stateDir, worktree.id);
  const git = lockedGit(hub, worktree);
  if (!existsSync(checkout)) {
    const tree = worktree.tip ?? worktree.base;
    mkdirSync(join(checkout, relative(worktree.root, worktree.cwd)), { recursive: true });
    await git(['read-tree', '--reset', '-u', tree]);
    return {
      tree,
      warnings: ['The worktree was gone, so it was made again as its last run left it, without ignored files.'],
    };
  }
  return takeHandEdits(hub, git, worktree, (lost) => resetInCheckout(git, checkout, lost));
}

async function takeHandEdits(
  hub: Hub,
  git: Git,
  worktree: Worktree,
  afterReset?: (lost: Edit[]) => Promise<void>,
): Promise<PresentTree> {
  const now = await snapshotWorktree(git, worktree);
  // Without the state that the last run left, an edit by hand cannot be told from the agent's.
  const tip = worktree.saved?.runId === worktree.lastRunId ? worktree.tip : undefined;
  if (tip === undefined || tip === now) return { tree: now, warnings: [] };

  await recoverBorrowedBlobs(hub, git, worktree, now);
  const lost = await findLostFiles(hub, git, worktree, { tip, now });
  const tree = await resetInIndex(git, lost);
  await afterReset?.(lost);
  const warnings = [
    ...(tree === tip ? [] : ['This includes edits made in the worktree after the run.']),
    ...(lost.length > 0 ? [lostFilesWarning(worktree, lost)] : []),
  ];
  return { tree, warnings };
}

/** It needs no commit, and ignores the checkout's own `.git`. */
function snapshotWorktree(git: Git, { root, cwd, included }: Worktree): Promise<string> {
  return snapshot(git, { within: pathsBelow(root, [cwd]), leftOut: new Set(included), enterRepositories: true });
}

function lockedGit({ env, settings }: Hub, { id }: Worktree): Git {
  const { tree, gitDir } = worktreePaths(settings.stateDir, id);
  // Left by a hub that was killed.
  rmSync(join(gitDir, 'index.lock'), { force: true });
  return createGit(tree, { env }, { gitDir });
}

/** For commands that read only objects, and so work without the checkout. */
export function objectsGit({ env, settings }: Hub, { id }: Worktree): Git {
  const { folder, gitDir } = worktreePaths(settings.stateDir, id);
  return createGit(folder, { env }, { gitDir });
}
