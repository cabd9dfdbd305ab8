import { HubError } from '../../common/errors.js';
import { writePrivateFile } from '../../common/files.js';
import type { DiffSummary, TreeDiff } from '../../git/tree-diff.js';
import { authorizeDirectory } from '../../policy/allowlist.js';
import { assertWriteAllowed } from '../../policy/write-gate.js';
import { lockDirectory } from '../../policy/write-lock.js';
import type { Hub } from '../hub.js';
import { findRun } from '../records/lookup.js';
import { isActive, newRunId, readPatch, runFile } from '../records/store.js';
import { changesBelow } from '../turn/watch-changes.js';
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
    const later = worktree.lastRunId > record.runId;
    const warnings = later ? [`This includes the work of run ${worktree.lastRunId}, which continued it.`] : [];
    const applied = action === 'apply' ? await applyWorktree(hub, worktree, warnings) : {};
    removeWorktree(stateDir, worktreeId);
    return { ok: true, runId: record.runId, action, cwd: worktree.cwd, ...applied, warnings };
  } finally {
    unlock();
  }
}

async function applyWorktree(
  hub: Hub,
  worktree: Worktree,
  warnings: string[],
): Promise<Pick<ApplyResult, 'changedFiles' | 'diffSummary'>> {
  const { allowedRoots, stateDir } = hub.settings;
  const cwd = authorizeDirectory(allowedRoots, worktree.cwd);
  const unlock = await lockDirectory(stateDir, cwd, newRunId());
  try {
    const diff = await presentDiff(hub, worktree, warnings);
    await applyPatch(hub, worktree, diff);
    return { changedFiles: changesBelow(cwd, worktree.root, diff).files.map(hub.redact), diffSummary: diff.summary };
  } finally {
    unlock();
  }
}

/** The worktree as it is now or, if its checkout or the objects that it borrowed are gone, as its last run left it. */
async function presentDiff(hub: Hub, worktree: Worktree, warnings: string[]): Promise<TreeDiff> {
  const { stateDir } = hub.settings;
  const { saved, lastRunId } = worktree;
  const lastRunsDiff = saved?.runId === lastRunId ? saved : undefined;
  try {
    const diff = await diffWorktree(hub, worktree);
    if (lastRunsDiff && diff.tip !== worktree.tip)
      warnings.push('This includes edits made in the worktree after the run.');
    writePrivateFile(runFile(stateDir, lastRunId, 'patch'), diff.patch);
    return diff;
  } catch (error) {
    const patch = readPatch(stateDir, lastRunId);
    if (!(error instanceof HubError) || !lastRunsDiff || !patch) throw error;
    warnings.push('The worktree could not be read, so this is the patch that its last run saved.');
    return { ...lastRunsDiff, patch };
  }
}
