import { existsSync } from 'node:fs';
import { writePrivateFile } from '../../common/files.js';
import { lockDirectory } from '../../policy/write-lock.js';
import type { Hub } from '../hub.js';
import { newRunId, runFile } from '../records/store.js';
import type { RunFacts } from '../turn/build-result.js';
import { changesBelow } from '../turn/watch-changes.js';
import { removeWorktree } from './lifecycle.js';
import { diffWorktree } from './patch.js';
import { readWorktree, worktreePaths } from './store.js';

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
    const diff = await diffWorktree(hub, worktree);
    writePrivateFile(runFile(stateDir, facts.runId, 'patch'), diff.patch);
    facts.changedFiles = changesBelow(worktree.cwd, worktree.root, diff).files.map(hub.redact);
    facts.diffSummary = diff.summary;
    facts.worktree = tree;
  } finally {
    unlock();
  }
}
