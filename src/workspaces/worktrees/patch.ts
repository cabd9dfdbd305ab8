import { cpSync, existsSync, mkdirSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import { pathsBelow } from '../../common/paths.js';
import { createGit, pathspec, splitNul, type Git } from '../../git/run-git.js';
import { isAtOrBelow, snapshot } from '../../git/snapshot.js';
import { diffTrees, type TreeDiff } from '../../git/tree-diff.js';
import { withTempDirectory } from '../../process/temp-directory.js';
import { listEdits, pathsOf, type Edit } from '../edits.js';
import type { Hub } from '../../hub/hub.js';
import { findLostFiles, listNames, ofUncommittedFiles, resetInCheckout, resetInIndex } from './lost-files.js';
import { recoverBorrowedBlobs } from './own-objects.js';
import { worktreePaths, type Worktree } from './store.js';

export interface WorktreeDiff extends TreeDiff {
  tip: string;
  warnings: string[];
}

export interface PresentTree {
  tree: string;
  warnings: string[];
}

/** All that differs from the starting state as a turn ends, or after it was interrupted. The caller holds the lock. */
export async function diffWorktree(hub: Hub, worktree: Worktree, wasInterrupted: boolean): Promise<WorktreeDiff> {
  const git = lockedGit(hub, worktree);
  const { tree, warnings } = wasInterrupted
    ? await takeHandEdits(hub, git, worktree)
    : { tree: await snapshotWorktree(git, worktree), warnings: [] };
  return { ...(await diffFromBase(hub, worktree, tree)), tip: tree, warnings };
}

/** The new files and folders that are no part of `tree`, mostly because git ignores them. Paths are from the root. */
export async function filesLeftOut(hub: Hub, worktree: Worktree, tree: string): Promise<string[]> {
  const { tree: checkout, gitDir } = worktreePaths(hub.settings.stateDir, worktree.id);
  if (!existsSync(checkout)) return [];
  const { stdout } = await withTempDirectory(async (temp) => {
    const git = createGit(checkout, { env: hub.env }, { gitDir, indexFile: join(temp, 'index') });
    const within = pathspec(pathsBelow(worktree.root, [worktree.cwd]));
    await git(['read-tree', tree]);
    return git(['ls-files', '-z', '--others', '--directory', '--no-empty-directory', ...within]);
  });
  const leftOut = new Set(worktree.included);
  return splitNul(stdout).filter(
    (path) =>
      !isAtOrBelow(leftOut, path) &&
      !worktree.included.some((included) => path.endsWith('/') && included.startsWith(path)),
  );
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
  const tip = worktree.tip ?? worktree.base;
  if (tip === now) return { tree: now, warnings: [] };

  await recoverBorrowedBlobs(hub, git, worktree, now);
  const isTipKnown = worktree.saved?.runId === worktree.lastRunId;
  const suspected = await findLostFiles(hub, git, worktree, { tip, now });
  // After an interrupted run a hand cannot be told from the agent, so only what git could not bring back is spared.
  const lost = isTipKnown
    ? suspected
    : await withoutRenames(git, worktree, now, await ofUncommittedFiles(hub, worktree, suspected));
  const tree = await resetInIndex(git, lost);
  await afterReset?.(lost);
  const when = isTipKnown ? 'after the run' : 'during or after the interrupted run';
  const warnings = [
    ...(isTipKnown ? await handEditWarnings(hub, git, worktree, { tip, tree }) : []),
    ...(lost.length > 0
      ? [
          `These stay as you have them, though they were deleted or reset in the worktree ${when}: ${listNames(worktree, lost)}.`,
        ]
      : []),
  ];
  return { tree, warnings };
}

async function withoutRenames(git: Git, { base }: Worktree, now: string, edits: Edit[]): Promise<Edit[]> {
  const all = await listEdits(git, base, now, { renames: true });
  const renamed = new Set(pathsOf(all.filter(({ before, after }) => before && after && before.path !== after.path)));
  return edits.filter(({ before }) => !before || !renamed.has(before.path));
}

async function handEditWarnings(
  hub: Hub,
  git: Git,
  worktree: Worktree,
  { tip, tree }: { tip: string; tree: string },
): Promise<string[]> {
  const byHand = await listEdits(git, tip, tree);
  if (byHand.length === 0) return [];
  const paths = new Set(pathsOf(byHand));
  const applied = (await listEdits(git, worktree.base, tree)).filter(({ after }) => after && paths.has(after.path));
  const atRisk = await ofUncommittedFiles(hub, worktree, applied);
  const check =
    atRisk.length > 0 ? ` Check that they keep your uncommitted work in ${listNames(worktree, atRisk)}.` : '';
  return [`This includes edits made in the worktree after the run: ${listNames(worktree, byHand)}.${check}`];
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
