import { HubError, messageOf } from '../../common/errors.js';
import { readText } from '../../common/files.js';
import { asString, type JsonObject } from '../../common/json.js';
import { clip, head } from '../../common/text.js';
import { REDACTION_WARNING } from '../../policy/redact.js';
import type { Hub } from '../../hub/hub.js';
import type { RunRecord } from '../../records/types.js';
import { isPatchPending, pendingDiff } from '../../workspaces/worktrees/pending.js';
import { rebuildResult } from './recover.js';
import { isActive, readPatch, readResult, runFile } from '../../records/store.js';

export const PARTS = ['summary', 'answer', 'diff', 'events'] as const;
export type Part = (typeof PARTS)[number];

export interface PartText {
  text: string;
  warnings: string[];
}

export interface Overview extends Omit<RunRecord, 'version' | 'background' | 'owner'> {
  elapsedMs: number;
  patchPending?: true;
}

/** A run as one row of a list, and all that there is to say of one that has not ended. */
export async function overviewOf(hub: Hub, record: RunRecord): Promise<Overview> {
  const { runId, kind, status, label, model, mode, cwd, title, createdAt, sessionId, activity, memberIds } = record;
  const until = record.endedAt ? Date.parse(record.endedAt) : Date.now();
  // The clock may have been set back since.
  const elapsedMs = Math.max(until - Date.parse(record.startedAt ?? createdAt), 0);
  const row = { runId, kind, status, agent: record.agent ?? label, model, mode, cwd, title, createdAt, elapsedMs };
  return { ...row, activity, sessionId, memberIds, patchPending: (await isPatchPending(hub, record)) || undefined };
}

/** The run's own result, whole. */
export async function summaryOf(hub: Hub, record: RunRecord): Promise<object> {
  if (isActive(record.status)) return { ok: true, ...(await overviewOf(hub, record)) };
  const lost = new HubError('storage_failed', 'The result of this run was not saved. This is what its events hold.');
  return readResult(hub.settings.stateDir, record.runId) ?? (await rebuildResult(hub, record, lost));
}

/** One part of a run as text. A comparison or review has no answer but its whole result. */
export async function textOf(hub: Hub, record: RunRecord, part: Part): Promise<string> {
  const { stateDir } = hub.settings;
  if (part === 'diff') return (await diffOf(hub, record)).text;
  if (part === 'events') {
    const files = [record.runId, ...(record.memberIds ?? [])].map((runId) => runFile(stateDir, runId, 'events'));
    return files.map((file) => readText(file) ?? '').join('');
  }
  const summary = (await summaryOf(hub, record)) as JsonObject;
  return part === 'answer' && record.kind === 'run' ? (asString(summary.finalMessage) ?? '') : JSON.stringify(summary);
}

/** While a patch waits, its diff is what an apply would merge. Otherwise it is what the run itself left. */
async function diffOf(hub: Hub, record: RunRecord): Promise<PartText> {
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

export async function partOf(hub: Hub, record: RunRecord, part: Part): Promise<PartText> {
  return part === 'diff' ? diffOf(hub, record) : { text: await textOf(hub, record, part), warnings: [] };
}

/** As much of `text` from `offset` on as fits into `maxChars` of JSON. Pages join to the exact whole. */
export function pageOf(
  { runId, status }: RunRecord,
  part: Part,
  { text, warnings }: PartText,
  offset: number,
  maxChars: number,
): JsonObject {
  const page = (piece: string): JsonObject => {
    const end = offset + piece.length;
    return {
      ok: true,
      runId,
      status,
      part,
      offset,
      totalChars: text.length,
      text: piece,
      nextOffset: end < text.length ? end : undefined,
      warnings: warnings.length > 0 ? warnings.map((warning) => clip(warning, maxChars / 10)) : undefined,
    };
  };
  let piece = head(text.slice(offset), maxChars);
  // Escapes make JSON longer than its text.
  for (
    let size = JSON.stringify(page(piece)).length;
    size > maxChars && piece.length > 2;
    size = JSON.stringify(page(piece)).length
  ) {
    piece = head(piece, Math.max(Math.floor((piece.length * maxChars) / size) - 1, 2));
  }
  return page(piece);
}
