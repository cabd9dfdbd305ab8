import { realStateDir, type Hub } from '../../hub/hub.js';
import { directoryInCopy } from '../copies/copy.js';
import { filesLeftOut } from '../copies/diff.js';
import { executedLaterWarnings } from '../executed-later/names.js';
import { executedLaterAmong } from '../executed-later/scan.js';
import { listSome } from '../list-some.js';
import { changesBelow, type Changes } from '../watch-changes.js';
import { diffWorktree } from './patch.js';
import { copyOf, saveWorktree, worktreePaths, type Worktree } from './store.js';

/** The directory in the worktree that stands for the caller's. */
export function workingDirectory(stateDir: string, { id, root, cwd }: Pick<Worktree, 'id' | 'root' | 'cwd'>): string {
  return directoryInCopy({ ...worktreePaths(stateDir, id), root, cwd });
}

/** Saves the state in which the last run left its worktree. `executedLater` is what a watch of that turn found, unless it was interrupted. */
export async function collectWork(
  hub: Hub,
  worktree: Worktree,
  executedLater: string[] | 'interrupted',
): Promise<{ worktree: Worktree; changes: Changes }> {
  const { tip, warnings: lostWarnings, ...diff } = await diffWorktree(hub, worktree, executedLater === 'interrupted');
  const ignored = await filesLeftOut(hub.env, copyOf(hub.settings.stateDir, worktree), tip);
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
