import { HubError } from '../../common/errors.js';
import { writePrivateFile } from '../../common/files.js';
import type { DiffSummary } from '../../git/tree-diff.js';
import { authorizeDirectory } from '../../policy/allowlist.js';
import { assertWriteAllowed } from '../../policy/write-gate.js';
import { lockDirectory } from '../../policy/write-lock.js';
import type { Hub } from '../hub.js';
import { findRun } from '../records/lookup.js';
import { isActive, newRunId, runFile } from '../records/store.js';
import { changesBelow } from '../turn/changes.js';
import { removeWorktree } from './lifecycle.js';
import { applyPatch, diffWorktree } from './patch.js';
import { readWorktree, worktreePaths, type Worktree } from './store.js';

export interface ApplyResult {
  ok: true;
  runId: string;
  action: 'apply' | 'discard';
  cwd: string;
  changedFiles?: string[];
  diffSummary?: DiffSummary;
  warnings: string[];
}

/** Applies an isolated run's patch to the user's files, or drops it. Either way its worktree is removed. */
export async function applyRun(hub: Hub, runId: string, action: ApplyResult['action']): Promise<ApplyResult> {
  const { stateDir } = hub.settings;
  const record = await findRun(hub, runId);
  assertWriteAllowed(hub.settings);
  const { worktreeId } = record;
  if (worktreeId === undefined) {
    const hint = 'Only a write run with isolation "worktree" leaves one.';
    throw new HubError('invalid_argument', `Run ${record.runId} has no patch to ${action}.`, hint);
  }

  if (isActive(record.status)) {
    throw new HubError('write_lock_conflict', `Run ${record.runId} has not ended.`, 'Wait for it, or cancel it.');
  }
  const unlock = await lockDirectory(stateDir, worktreePaths(stateDir, worktreeId).folder, newRunId());
  try {
    const worktree = readWorktree(stateDir, worktreeId);
    if (!worktree) {
      const hint = 'agent_result with part "diff" still shows it.';
      throw new HubError(
        'invalid_argument',
        `The patch of run ${record.runId} was already applied or discarded.`,
        hint,
      );
    }
    const applied = action === 'apply' ? await applyWorktree(hub, worktree) : {};
    removeWorktree(stateDir, worktreeId);
    const later = worktree.lastRunId > record.runId;
    const warnings = later ? [`This includes the work of run ${worktree.lastRunId}, which continued it.`] : [];
    return { ok: true, runId: record.runId, action, cwd: worktree.cwd, ...applied, warnings };
  } finally {
    unlock();
  }
}

async function applyWorktree(hub: Hub, worktree: Worktree): Promise<Pick<ApplyResult, 'changedFiles' | 'diffSummary'>> {
  const { allowedRoots, stateDir } = hub.settings;
  const cwd = authorizeDirectory(allowedRoots, worktree.cwd);
  const unlock = await lockDirectory(stateDir, cwd, newRunId());
  try {
    const diff = await diffWorktree(hub, worktree);
    writePrivateFile(runFile(stateDir, worktree.lastRunId, 'patch'), diff.patch);
    await applyPatch(hub, worktree, diff);
    return { changedFiles: changesBelow(cwd, worktree.root, diff).files.map(hub.redact), diffSummary: diff.summary };
  } finally {
    unlock();
  }
}
