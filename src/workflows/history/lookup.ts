import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { HubError } from '../../common/errors.js';
import { SHORT_ID_CHARS } from '../../common/format.js';
import type { Hub } from '../../hub/hub.js';
import { isInsideAny, resolveRoots } from '../../policy/allowlist.js';
import { allRunIds, isActive, readRecord } from '../../records/store.js';
import type { RunRecord } from '../../records/types.js';
import { MovedCheckouts } from '../../workspaces/worktrees/moved-checkout.js';
import { withTrueStatus } from './recover.js';

const POLL_MS = 100;

type IdTest = (runId: string) => boolean;

/** A run outside this hub's roots is answered like one that does not exist, unless the caller asks for one `anywhere`. */
export async function findRun(hub: Hub, runId: string, { anywhere = false } = {}): Promise<RunRecord> {
  const [record, other] = recordsNamed(hub.settings.stateDir, runId.trim().toLowerCase()).filter(
    (each) => anywhere || isFoundById(hub, each),
  );
  if (other) throw new HubError('invalid_argument', `Several runs have the short id ${runId}.`, 'Use the whole id.');
  if (record) return withTrueStatus(hub, record);
  throw new HubError('run_not_found', `There is no readable run ${JSON.stringify(runId)} inside the allowed roots.`);
}

/** A person may tell a host the short id that their terminal showed. */
function recordsNamed(stateDir: string, id: string): RunRecord[] {
  if (id.length === SHORT_ID_CHARS) return [...allRecords(stateDir, (runId) => runId.endsWith(id))];
  const record = readRecord(stateDir, id);
  return record ? [record] : [];
}

export function isFoundById(hub: Hub, record: RunRecord): boolean {
  return record.cwd === undefined || visibilityTest(hub)(record);
}

/** Every readable record, newest first, as stored. One whose id is not wanted is not even opened. */
export function* allRecords(stateDir: string, isWanted: IdTest = () => true): Generator<RunRecord> {
  for (const runId of allRunIds(stateDir).filter(isWanted)) {
    const record = readRecord(stateDir, runId);
    if (record) yield record;
  }
}

/** The records inside this hub's roots, newest first, as stored. */
export function* visibleRecords(hub: Hub, isWanted?: IdTest): Generator<RunRecord> {
  if (resolveRoots(hub.settings.allowedRoots).length === 0) return;
  const isVisible = visibilityTest(hub);
  for (const record of allRecords(hub.settings.stateDir, isWanted)) if (isVisible(record)) yield record;
}

/** A run that left a patch follows its checkout into the roots, and so does the rest of its workflow. */
function visibilityTest(hub: Hub): (record: RunRecord) => boolean {
  const { stateDir, allowedRoots } = hub.settings;
  const [roots, moved] = [resolveRoots(allowedRoots), new MovedCheckouts(hub)];
  const hasMoved = (record?: RunRecord): boolean =>
    record?.worktreeId !== undefined && moved.holdsPatchOf(record.worktreeId);
  return (record) => {
    if (record.cwd === undefined) return false;
    if (isInsideAny(roots, record.cwd) || hasMoved(record)) return true;
    const workflow = record.parentId === undefined ? record : readRecord(stateDir, record.parentId);
    if (!workflow?.memberIds || existsSync(record.cwd)) return false;
    return workflow.memberIds.some((runId) => hasMoved(readRecord(stateDir, runId)));
  };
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
  for (let id = runId; ;) {
    const record = await findRun(hub, id);
    id = record.runId;
    if (!isActive(record.status) || performance.now() >= giveUpAt || signal?.aborted) return record;
    onPoll?.(record);
    await sleep(POLL_MS);
  }
}
