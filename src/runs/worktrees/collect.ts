import { join, relative } from 'node:path';
import { executedLaterWarnings, isExecutedLater } from '../../workspaces/executed-later/names.js';
import type { Hub } from '../hub.js';
import { changesBelow, type Changes } from '../turn/watch-changes.js';
import { diffWorktree } from './patch.js';
import { saveWorktree, worktreePaths, type Worktree } from './store.js';

const NAMED_PATHS = 10;

/** The directory in the worktree that stands for the caller's. */
export function workingDirectory(stateDir: string, { id, root, cwd }: Pick<Worktree, 'id' | 'root' | 'cwd'>): string {
  return join(worktreePaths(stateDir, id).tree, relative(root, cwd));
}

/** Saves the state in which the last run left its worktree. `executedLater` is what that turn changed of such files. */
export async function collectWork(
  hub: Hub,
  worktree: Worktree,
  executedLater: string[],
): Promise<{ worktree: Worktree; changes: Changes }> {
  const { tip, ignored, ...diff } = await diffWorktree(hub, worktree);
  const { files } = changesBelow(worktree.cwd, worktree.root, diff);
  const collected = {
    ...worktree,
    tip,
    saved: { runId: worktree.lastRunId, paths: diff.paths, summary: diff.summary },
    executedLater: [
      ...new Set([...(worktree.executedLater ?? []), ...executedLater, ...files.filter(isExecutedLater)]),
    ],
  };
  saveWorktree(hub.settings.stateDir, collected);
  const warnings = [
    ...(ignored.length > 0 ? [ignoredWarning(ignored)] : []),
    ...executedLaterWarnings(collected.executedLater),
  ];
  return { worktree: collected, changes: { files, diff, warnings } };
}

function ignoredWarning(paths: string[]): string {
  const more = paths.length > NAMED_PATHS ? `, and ${paths.length - NAMED_PATHS} more` : '';
  const named = paths.slice(0, NAMED_PATHS).join(', ') + more;
  return `Not in the patch, because git ignores them: ${named}. Copy what you want from the worktree before applying.`;
}
