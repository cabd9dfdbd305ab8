import { existsSync, mkdirSync } from 'node:fs';
import type { Git } from '../../git/run-git.js';
import type { TreeDiff } from '../../git/tree-diff.js';
import type { Hub } from '../../hub/hub.js';
import { directoryInCopy, exclusiveGit } from '../copies/copy.js';
import { diffFromBase, keepOnlyPatch, snapshotCopy, withIndexCopy } from '../copies/diff.js';
import { recoverBorrowedBlobs } from '../copies/own-objects.js';
import { listEdits, pathsOf, type Edit } from '../edits.js';
import { findLostFiles, listEditedPaths, ofUncommittedFiles, resetFiles, resetInIndex } from './lost-files.js';
import { copyOf, type Worktree } from './store.js';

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
  const copy = copyOf(hub.settings.stateDir, worktree);
  const git = exclusiveGit(hub.env, copy);
  const { tree, warnings } = wasInterrupted
    ? await takeHandEdits(hub, git, worktree)
    : { tree: await snapshotCopy(git, copy), warnings: [] };
  const diff = await diffFromBase(hub.env, copy, tree);
  keepOnlyPatch(copy, diff.patchFile);
  return { ...diff, tip: tree, warnings };
}

/** What an apply would merge: the agent's result, and the edits made by hand since. It needs no lock. */
export async function presentTree(hub: Hub, worktree: Worktree): Promise<PresentTree> {
  const copy = copyOf(hub.settings.stateDir, worktree);
  if (!existsSync(copy.tree)) {
    const warnings = ['The worktree is gone, so this is the patch that its last run saved.'];
    return { tree: worktree.tip ?? worktree.base, warnings };
  }
  return withIndexCopy(hub.env, copy, (git) => takeHandEdits(hub, git, worktree));
}

/** Puts the lost files back before a follow-up, so that their loss is not taken for the agent's doing. */
export async function prepareForFollowUp(hub: Hub, worktree: Worktree): Promise<PresentTree> {
  const copy = copyOf(hub.settings.stateDir, worktree);
  const git = exclusiveGit(hub.env, copy);
  if (!existsSync(copy.tree)) {
    const tree = worktree.tip ?? worktree.base;
    mkdirSync(directoryInCopy(copy), { recursive: true });
    await git(['read-tree', '--reset', '-u', tree]);
    return {
      tree,
      warnings: ['The worktree was gone, so it was made again as its last run left it, without ignored files.'],
    };
  }
  return takeHandEdits(hub, git, worktree, (lost) => resetFiles(git, copy.tree, lost));
}

async function takeHandEdits(
  hub: Hub,
  git: Git,
  worktree: Worktree,
  afterReset?: (lost: Edit[]) => Promise<void>,
): Promise<PresentTree> {
  const copy = copyOf(hub.settings.stateDir, worktree);
  const now = await snapshotCopy(git, copy);
  const tip = worktree.tip ?? worktree.base;
  if (tip === now) return { tree: now, warnings: [] };

  await recoverBorrowedBlobs(git, copy, now);
  const isTipKnown = worktree.saved?.runId === worktree.lastRunId;
  const suspected = await findLostFiles(hub, git, worktree, { tip, now });
  // After an interrupted run a person's edit cannot be told from the agent's, so only what git could not bring back is spared.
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
          `These stay as you have them, though they were deleted or reset in the worktree ${when}: ${listEditedPaths(worktree, lost)}.`,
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
    atRisk.length > 0 ? ` Check that they keep your uncommitted work in ${listEditedPaths(worktree, atRisk)}.` : '';
  return [`This includes edits made in the worktree after the run: ${listEditedPaths(worktree, byHand)}.${check}`];
}
