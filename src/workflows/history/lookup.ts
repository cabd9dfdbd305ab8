import { setTimeout as sleep } from 'node:timers/promises';
import { HubError } from '../../common/errors.js';
import type { Hub } from '../../hub/hub.js';
import { isInsideAny, resolveRoots } from '../../policy/allowlist.js';
import { allRunIds, isActive, readRecord } from '../../records/store.js';
import type { RunRecord } from '../../records/types.js';
import { withTrueStatus } from './recover.js';

const POLL_MS = 100;

/** A run outside this hub's roots is answered like one that does not exist. */
export async function findRun(hub: Hub, runId: string): Promise<RunRecord> {
  const record = readRecord(hub.settings.stateDir, runId.trim().toLowerCase());
  if (record && (record.cwd === undefined || isInsideAny(resolveRoots(hub.settings.allowedRoots), record.cwd))) {
    return withTrueStatus(hub, record);
  }
  throw new HubError('run_not_found', `There is no readable run ${JSON.stringify(runId)} inside the allowed roots.`);
}

/** Every readable record, newest first, as stored. */
export function* allRecords(stateDir: string): Generator<RunRecord> {
  for (const runId of allRunIds(stateDir)) {
    const record = readRecord(stateDir, runId);
    if (record) yield record;
  }
}

/** The records inside this hub's roots, newest first, as stored. */
export function* visibleRecords({ settings }: Hub): Generator<RunRecord> {
  const roots = resolveRoots(settings.allowedRoots);
  if (roots.length === 0) return;
  for (const record of allRecords(settings.stateDir)) {
    if (record.cwd !== undefined && isInsideAny(roots, record.cwd)) yield record;
  }
}

/** The members of a workflow are reached through it, and not listed. */
export function recentRuns(hub: Hub, limit: number): Promise<RunRecord[]> {
  const records: RunRecord[] = [];
  for (const record of visibleRecords(hub)) {
    if (record.parentId === undefined && records.push(record) >= limit) break;
  }
  return Promise.all(records.map((record) => withTrueStatus(hub, record)));
}

/** Waits until the run has ended, the time is up or `signal` aborts. `onPoll` sees it each time it is still active. */
export async function waitForRun(
  hub: Hub,
  runId: string,
  { waitMs, signal, onPoll }: { waitMs: number; signal?: AbortSignal; onPoll?: (record: RunRecord) => void },
): Promise<RunRecord> {
  const giveUpAt = performance.now() + waitMs;
  for (;;) {
    const record = await findRun(hub, runId);
    if (!isActive(record.status) || performance.now() >= giveUpAt || signal?.aborted) return record;
    onPoll?.(record);
    await sleep(POLL_MS);
  }
}
