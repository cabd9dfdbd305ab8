import { existsSync } from 'node:fs';
import { copyPrivateFile } from '../common/files.js';
import type { Hub } from '../hub/hub.js';
import { lockDirectory } from '../policy/write-lock.js';
import { newRunId, runFile } from '../records/store.js';
import { collectWork } from '../workspaces/worktrees/collect.js';
import { removeWorktree } from '../workspaces/worktrees/lifecycle.js';
import { readWorktree, worktreePaths } from '../workspaces/worktrees/store.js';
import type { RunFacts } from './turn/build-outcome.js';

/** Saves the work of a run whose process died, and adds it to the run's facts. */
export async function salvageWorktree(hub: Hub, id: string, facts: RunFacts): Promise<void> {
  const { stateDir } = hub.settings;
  const { folder, tree, description } = worktreePaths(stateDir, id);
  const unlock = await lockDirectory(stateDir, folder, newRunId());
  try {
    // Only half made, so the agent never began in it.
    if (!existsSync(description)) {
      removeWorktree(stateDir, id);
      return;
    }
    const worktree = readWorktree(stateDir, id);
    if (!worktree) return;
    facts.worktree = tree;
    // What the worktree holds is another run's, if this one never began in it or was continued since.
    if (worktree.lastRunId !== facts.runId) return;
    const { changes } = await collectWork(hub, worktree, 'interrupted');
    if (changes.diff) copyPrivateFile(changes.diff.patchFile, runFile(stateDir, facts.runId, 'patch'));
    facts.changedFiles = changes.files;
    facts.diffSummary = changes.diff?.summary;
    facts.warnings.push(...(changes.warnings ?? []));
  } finally {
    unlock();
  }
}
