import { messageOf } from '../../common/errors.js';
import type { Hub } from '../../hub/hub.js';
import { REDACTION_WARNING } from '../../policy/redact.js';
import { readJournalText } from '../../records/journal.js';
import { isActive, readPatch, readRecord, runFile, writingRuns } from '../../records/store.js';
import type { RunRecord } from '../../records/types.js';
import { isPatchPending, pendingDiff } from '../../workspaces/worktrees/pending.js';
import type { Outcome } from '../registry.js';
import { outcomeOf } from './recover.js';

export interface PartText {
  text: string;
  warnings: string[];
}

export interface Overview extends Omit<RunRecord, 'version' | 'background' | 'owner'> {
  elapsedMs: number;
  patchPending?: true;
}

/** A run as one row of a list. */
export async function overviewOf(hub: Hub, record: RunRecord): Promise<Overview> {
  const { runId, kind, status, label, model, mode, cwd, title, createdAt, sessionId, activity, memberIds } = record;
  const until = record.endedAt ? Date.parse(record.endedAt) : Date.now();
  // The clock may have been set back since.
  const elapsedMs = Math.max(until - Date.parse(record.startedAt ?? createdAt), 0);
  const row = { runId, kind, status, agent: record.agent ?? label, model, mode, cwd, title, createdAt, elapsedMs };
  return { ...row, activity, sessionId, memberIds, patchPending: (await holdsPendingPatch(hub, record)) || undefined };
}

async function holdsPendingPatch(hub: Hub, record: RunRecord): Promise<boolean> {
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

/** While a patch waits, its diff is what an apply would merge. Otherwise it is what the run itself left. */
export async function diffOf(hub: Hub, record: RunRecord): Promise<PartText> {
  if (record.kind === 'solve') {
    const state = await stateOf(hub, record);
    const winner = state.kind === 'solve' ? readRecord(hub.settings.stateDir, state.recommended ?? '') : undefined;
    if (winner) return diffOf(hub, winner);
    return { text: '', warnings: ["This solve recommends no patch. Ask for a candidate's diff by its own runId."] };
  }
  const saved = (warnings: string[]): { patch?: Buffer; warnings: string[] } => ({
    patch: readPatch(hub.settings.stateDir, record.runId),
    warnings,
  });
  const { patch, warnings } =
    (await pendingDiff(hub, record).catch((error: unknown) =>
      saved([`The worktree cannot be read, so this is the patch that the run saved: ${messageOf(error)}`]),
    )) ?? saved([]);
  const exact = patch?.toString() ?? '';
  const text = hub.redact(exact);
  return { text, warnings: [...warnings, ...(text === exact ? [] : [REDACTION_WARNING])] };
}
