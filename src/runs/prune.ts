import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { pruneHistories } from '../agents/histories.js';
import { listDirectory, readJson } from '../common/files.js';
import { asObject } from '../common/json.js';
import { DAY_MS } from '../common/old-files.js';
import type { Hub } from '../hub/hub.js';
import { removePath } from '../process/cleanup.js';
import { livenessOf } from '../process/liveness.js';
import { sessionsFolder } from '../records/sessions.js';
import { pruneQuotas } from '../records/spend/quotas.js';
import { allRunIds, isActive, newRunId, readRecord, runFolder, writingRuns } from '../records/store.js';
import type { RunRecord } from '../records/types.js';
import { receiptPaths } from '../workspaces/apply/receipt.js';
import { pruneThrowawayCopies } from '../workspaces/copies/throwaway.js';
import { removeWorktree } from '../workspaces/worktrees/lifecycle.js';
import { isPatchNeeded } from '../workspaces/worktrees/pending.js';

const EVERY_MS = 3_600_000;

let prunedAt = -Infinity;

/** Prunes beside the hub's work, at most once an hour. */
export function pruneSoon(hub: Hub): void {
  if (Date.now() - prunedAt < EVERY_MS) return;
  prunedAt = Date.now();
  prune(hub, Date.now() - hub.settings.keepDays * DAY_MS).catch(() => undefined);
}

/** Removes what is older than `cutoff`, except runs in progress and patches that still wait for a decision. */
export async function prune(hub: Hub, cutoff: number): Promise<void> {
  const { stateDir } = hub.settings;
  await yieldToEventLoop();
  const oldestKept = newRunId(new Date(Math.max(cutoff, 0)));
  for (const runId of allRunIds(stateDir).filter((id) => id < oldestKept)) {
    const record = readRecord(stateDir, runId);
    if (record && isActive(record.status) && (await livenessOf(record.owner)) !== 'dead') continue;
    const worktreeId = record?.worktreeId ?? runId;
    if (await isPatchNeeded(hub, worktreeId, runId, cutoff)) continue;
    if (record?.memberIds && (await needsMemberPatch(hub, record, cutoff))) continue;
    removeWorktree(stateDir, worktreeId);
    removePath(receiptPaths(stateDir, worktreeId).folder);
    removePath(runFolder(stateDir, runId));
    await yieldToEventLoop();
  }

  pruneThrowawayCopies(stateDir, cutoff);
  pruneQuotas(stateDir);

  const sessions = sessionsFolder(stateDir);
  for (const name of listDirectory(sessions)) {
    const file = join(sessions, name);
    if ((statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? cutoff) < cutoff && !isIsolated(file)) removePath(file);
  }
  const known = new Set(listDirectory(sessions));
  for (const agent of hub.agents.all)
    pruneHistories({ stateDir, agent }, cutoff, (id) => known.has(`${agent.name}-${id}.json`));
}

/** A workflow's members are not listed, so only its own record leads to their patches. */
async function needsMemberPatch(hub: Hub, workflow: RunRecord, cutoff: number): Promise<boolean> {
  for (const { runId, worktreeId = runId } of writingRuns(hub.settings.stateDir, workflow))
    if (await isPatchNeeded(hub, worktreeId, runId, cutoff)) return true;
  return false;
}

/** Forgetting such a session would let its follow-up write in place. */
function isIsolated(sessionFile: string): boolean {
  return asObject(readJson(sessionFile)).worktreeId !== undefined;
}
