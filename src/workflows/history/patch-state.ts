import { readJson } from '../../common/files.js';
import { asObject } from '../../common/json.js';
import { hasPatch, readRecord, runFile } from '../../records/store.js';
import { readReceipt } from '../../workspaces/apply/receipt.js';
import { readWorktree } from '../../workspaces/worktrees/store.js';

export type PatchState = 'waiting' | 'applied' | 'undone' | 'discarded';

/** What has become of a worktree run's patch by now. Undefined if it left none, or if that cannot be told. */
export function patchStateOf(stateDir: string, runId: string): PatchState | undefined {
  const worktreeId = readRecord(stateDir, runId)?.worktreeId;
  if (worktreeId === undefined) return undefined;
  const receipt = readReceipt(stateDir, worktreeId);
  if (receipt) return receipt.isApplied ? 'applied' : receipt.shelved ? 'waiting' : 'undone';
  if (readWorktree(stateDir, worktreeId)) return 'waiting';
  // Release 1.0.0 named no version in a result, and kept no receipt of a patch that it applied.
  const keepsReceipts = asObject(readJson(runFile(stateDir, runId, 'result'))).version !== undefined;
  return keepsReceipts && hasPatch(stateDir, runId) ? 'discarded' : undefined;
}
