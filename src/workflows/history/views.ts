import type { Hub } from '../../hub/hub.js';
import { readJournalText } from '../../records/journal.js';
import { isActive, runFile, writingRuns } from '../../records/store.js';
import type { RunRecord } from '../../records/types.js';
import { isPatchPending } from '../../workspaces/worktrees/pending.js';
import type { Outcome } from '../registry.js';
import { outcomeOf } from './recover.js';

export interface Overview extends Omit<RunRecord, 'version' | 'background' | 'owner'> {
  elapsedMs: number;
  patchPending?: true;
}

/** A run as one row of a list. */
export async function overviewOf(hub: Hub, record: RunRecord): Promise<Overview> {
  const { runId, kind, status, label, model, mode, cwd, title, createdAt, sessionId, activity, memberIds } = record;
  const elapsedMs = elapsedOf(record);
  const row = { runId, kind, status, agent: record.agent ?? label, model, mode, cwd, title, createdAt, elapsedMs };
  return { ...row, activity, sessionId, memberIds, patchPending: (await holdsPendingPatch(hub, record)) || undefined };
}

export function elapsedOf({ createdAt, startedAt = createdAt, endedAt }: RunRecord): number {
  // The clock may have been set back since.
  return Math.max((endedAt ? Date.parse(endedAt) : Date.now()) - Date.parse(startedAt), 0);
}

export async function holdsPendingPatch(hub: Hub, record: RunRecord): Promise<boolean> {
  for (const run of isActive(record.status) ? [] : writingRuns(hub.settings.stateDir, record))
    if (await isPatchPending(hub, run)) return true;
  return false;
}

/** All that there is to say of a run that has not ended. */
export interface ActiveRun {
  kind: 'active';
  overview: Overview;
}

export async function stateOf(hub: Hub, record: RunRecord): Promise<Outcome | ActiveRun> {
  return isActive(record.status) ? { kind: 'active', overview: await overviewOf(hub, record) } : outcomeOf(hub, record);
}

/** The journal of events as JSON lines, from `cursor` on. */
export function eventsOf({ settings }: Hub, record: RunRecord, cursor = 0): { text: string; cursor: number } {
  const read = (runId: string): ReturnType<typeof readJournalText> =>
    readJournalText(runFile(settings.stateDir, runId, 'events'), cursor);
  const own = read(record.runId);
  if (own.cursor > 0 || isActive(record.status)) return own;
  // A workflow of version 1.0.0 has no journal besides its members'.
  return { text: (record.memberIds ?? []).map((runId) => read(runId).text).join(''), cursor };
}
