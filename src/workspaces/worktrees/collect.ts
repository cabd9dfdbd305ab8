import { join, relative } from 'node:path';
import { executedLaterWarnings } from '../executed-later/names.js';
import { executedLaterAmong } from '../executed-later/scan.js';
import { realStateDir, type Hub } from '../../hub/hub.js';
import { changesBelow, type Changes } from '../watch-changes.js';
import { diffWorktree, filesLeftOut } from './patch.js';
import { saveWorktree, worktreePaths, type Worktree } from './store.js';

const NAMED_PATHS = 10;

/** The directory in the worktree that stands for the caller's. */
export function workingDirectory(stateDir: string, { id, root, cwd }: Pick<Worktree, 'id' | 'root' | 'cwd'>): string {
  return join(worktreePaths(stateDir, id).tree, relative(root, cwd));
}

/** Saves the state in which the last run left its worktree. `executedLater` is what a watch of that turn found, unless it was interrupted. */
export async function collectWork(
  hub: Hub,
  worktree: Worktree,
  executedLater: string[] | 'interrupted',
): Promise<{ worktree: Worktree; changes: Changes }> {
  const { tip, warnings: lostWarnings, ...diff } = await diffWorktree(hub, worktree, executedLater === 'interrupted');
  const ignored = await filesLeftOut(hub, worktree, tip);
  const { files } = changesBelow(worktree.cwd, worktree.root, diff);
  const collected = {
    ...worktree,
    tip,
    saved: { runId: worktree.lastRunId, paths: diff.paths, summary: diff.summary },
    executedLater: [
      ...new Set([
        ...(worktree.executedLater ?? []),
        ...(executedLater === 'interrupted' ? [] : executedLater),
        ...(await executedLaterAmong(files, { cwd: worktree.cwd, stateDir: realStateDir(hub) }, hub)),
      ]),
    ],
  };
  saveWorktree(hub.settings.stateDir, collected);
  const warnings = [
    ...lostWarnings,
    ...(ignored.length > 0 ? [ignoredWarning(ignored)] : []),
    ...executedLaterWarnings(collected.executedLater),
  ];
  return { worktree: collected, changes: { files, diff, warnings } };
}

function ignoredWarning(paths: string[]): string {
  return `Not in the patch, because git ignores them: ${listSome(paths)}. Copy what you want from the worktree.`;
}

export function listSome(paths: string[]): string {
  const more = paths.length > NAMED_PATHS ? `, and ${paths.length - NAMED_PATHS} more` : '';
  return paths.slice(0, NAMED_PATHS).join(', ') + more;
}
