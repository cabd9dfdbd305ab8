import { HubError } from '../../common/errors.js';
import { readText } from '../../common/files.js';
import { asString, type JsonObject } from '../../common/json.js';
import { head } from '../../common/text.js';
import type { Hub } from '../hub.js';
import type { RunRecord } from '../types.js';
import { readWorktree } from '../worktrees/store.js';
import { rebuildResult } from './recover.js';
import { isActive, readPatch, readResult, runFile } from './store.js';

export const PARTS = ['summary', 'answer', 'diff', 'events'] as const;
export type Part = (typeof PARTS)[number];

export interface Overview extends Omit<RunRecord, 'version' | 'background' | 'owner'> {
  elapsedMs: number;
  patchPending?: true;
}

/** A run as one row of a list, and all that there is to say of one that has not ended. */
export function overviewOf({ settings }: Hub, record: RunRecord): Overview {
  const { runId, kind, status, label, model, mode, cwd, title, createdAt, sessionId, activity, memberIds } = record;
  const elapsedMs =
    (record.endedAt ? Date.parse(record.endedAt) : Date.now()) - Date.parse(record.startedAt ?? createdAt);
  const worktree = record.worktreeId === undefined ? undefined : readWorktree(settings.stateDir, record.worktreeId);
  const isPending = worktree?.lastRunId === runId && worktree.tip !== worktree.base && !isActive(status);
  const row = { runId, kind, status, agent: record.agent ?? label, model, mode, cwd, title, createdAt, elapsedMs };
  return { ...row, activity, sessionId, memberIds, patchPending: isPending || undefined };
}

/** The run's own result, whole. */
export async function summaryOf(hub: Hub, record: RunRecord): Promise<object> {
  if (isActive(record.status)) return { ok: true, ...overviewOf(hub, record) };
  const lost = new HubError('storage_failed', 'The result of this run was not saved. This is what its events hold.');
  return readResult(hub.settings.stateDir, record.runId) ?? (await rebuildResult(hub, record, lost));
}

/** One part of a run as text. A comparison or review has no answer but its whole result. */
export async function textOf(hub: Hub, record: RunRecord, part: Part): Promise<string> {
  const { stateDir } = hub.settings;
  if (part === 'diff') return hub.redact(readPatch(stateDir, record.runId)?.toString() ?? '');
  if (part === 'events') {
    const files = [record.runId, ...(record.memberIds ?? [])].map((runId) => runFile(stateDir, runId, 'events'));
    return files.map((file) => readText(file) ?? '').join('');
  }
  const summary = (await summaryOf(hub, record)) as JsonObject;
  return part === 'answer' && record.kind === 'run' ? (asString(summary.finalMessage) ?? '') : JSON.stringify(summary);
}

/** As much of `text` from `offset` on as fits into `maxChars` of JSON. Pages join to the exact whole. */
export function pageOf(
  { runId, status }: RunRecord,
  part: Part,
  text: string,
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
