import { existsSync, statSync } from 'node:fs';
import type { Hub } from '../../hub/hub.js';
import { isActive, readRecord } from '../../records/store.js';
import type { RunRecord } from '../../records/types.js';
import { readReceipt, receiptPaths, type Receipt } from '../apply/receipt.js';
import { patchFromBase } from '../copies/diff.js';
import { checkoutWarnings, type PatchOrigin } from './checkout-note.js';
import { locateOrigin } from './moved-checkout.js';
import { presentTree } from './patch.js';
import { copyOf, readWorktree, worktreePaths, type Worktree } from './store.js';

export function followUpWarnings(runId: string, lastRunId: string): string[] {
  return lastRunId > runId ? [`This includes the work of run ${lastRunId}, which continued it.`] : [];
}

/** Whether this run is the last of a worktree whose work waits for a decision. */
export async function isPatchPending(hub: Hub, { runId, worktreeId, status }: RunRecord): Promise<boolean> {
  if (worktreeId === undefined || isActive(status)) return false;
  const receipt = readReceipt(hub.settings.stateDir, worktreeId);
  if (receipt) return receipt.lastRunId === runId && isUndone(receipt) && receipt.patch.length > 0;
  const worktree = readWorktree(hub.settings.stateDir, worktreeId);
  return worktree?.lastRunId === runId && holdsWork(hub, worktree);
}

/** The patch that an apply would merge now. Undefined if none waits, or if a run is still making it. */
export async function pendingDiff(
  hub: Hub,
  { runId, worktreeId }: RunRecord,
): Promise<{ patchFile: string; warnings: string[] } | undefined> {
  const { stateDir } = hub.settings;
  if (worktreeId === undefined) return undefined;
  // A patch can be read wherever its checkout is.
  const locate = <Origin extends PatchOrigin>(origin: Origin): Promise<Origin> =>
    locateOrigin(hub, origin).catch(() => origin);
  const receipt = readReceipt(stateDir, worktreeId);
  if (receipt) {
    if (receipt.isApplied) return undefined;
    const warnings = [...(receipt.shelved?.warnings ?? []), ...(await checkoutWarnings(hub, await locate(receipt)))];
    const patchFile = receiptPaths(stateDir, worktreeId).diff;
    return { patchFile, warnings: [...followUpWarnings(runId, receipt.lastRunId), ...warnings] };
  }
  const stored = readWorktree(stateDir, worktreeId);
  const lastRun = stored && readRecord(stateDir, stored.lastRunId);
  if (!stored || (lastRun && isActive(lastRun.status))) return undefined;
  const worktree = await locate(stored);
  const { tree, warnings } = await presentTree(hub, worktree);
  return {
    patchFile: await patchFromBase(hub.env, copyOf(stateDir, worktree), tree),
    warnings: [...followUpWarnings(runId, worktree.lastRunId), ...warnings, ...(await checkoutWarnings(hub, worktree))],
  };
}

/** Whether pruning must keep the run for the sake of its worktree, or of an undo. What cannot be read is kept. */
export async function isPatchNeeded(hub: Hub, worktreeId: string, runId: string, cutoff: number): Promise<boolean> {
  const { stateDir } = hub.settings;
  const stored = statSync(receiptPaths(stateDir, worktreeId).receipt, { throwIfNoEntry: false });
  if (stored) {
    const receipt = readReceipt(stateDir, worktreeId);
    return stored.mtimeMs >= cutoff || !receipt || isUndone(receipt);
  }
  const worktree = readWorktree(stateDir, worktreeId);
  if (!worktree) return existsSync(worktreePaths(stateDir, worktreeId).description);
  if (worktree.lastRunId !== runId && readRecord(stateDir, worktree.lastRunId)) return true;
  return (worktree.tip ?? worktree.base) !== worktree.base || holdsWork(hub, worktree);
}

function isUndone({ isApplied, shelved }: Receipt): boolean {
  return !isApplied && !shelved;
}

/** A worktree that cannot be read may hold work. */
function holdsWork(hub: Hub, worktree: Worktree): Promise<boolean> {
  return presentTree(hub, worktree).then(
    ({ tree }) => tree !== worktree.base,
    () => true,
  );
}
