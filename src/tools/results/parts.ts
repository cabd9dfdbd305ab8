import type { JsonObject } from '../../common/json.js';
import { clip, head } from '../../common/text.js';
import type { Hub } from '../../hub/hub.js';
import type { RunRecord } from '../../records/types.js';
import { diffWindow, type TextWindow } from '../../workflows/history/diff-text.js';
import { eventsOf, stateOf } from '../../workflows/history/views.js';
import { toResult } from './to-result.js';

export const PARTS = ['summary', 'answer', 'diff', 'events'] as const;
export type Part = (typeof PARTS)[number];

/** A part that is small enough to hold whole. A workflow has no answer but its whole result. */
export async function textOf(hub: Hub, record: RunRecord, part: Exclude<Part, 'diff'>): Promise<string> {
  if (part === 'events') return eventsOf(hub, record).text;
  const state = await stateOf(hub, record);
  if (part === 'summary' || record.kind !== 'run') return JSON.stringify(toResult(state, { whole: part === 'answer' }));
  return state.kind === 'run' ? (state.finalMessage ?? '') : '';
}

async function windowOf(hub: Hub, record: RunRecord, part: Part, offset: number, length: number): Promise<TextWindow> {
  if (part === 'diff') return diffWindow(hub, record, offset, length);
  const text = await textOf(hub, record, part);
  return { text: head(text.slice(offset), length), totalChars: text.length, warnings: [] };
}

/** As much of a part from `offset` on as fits into `maxChars` of JSON. Pages join to the exact whole. */
export async function pageOf(
  hub: Hub,
  record: RunRecord,
  part: Part,
  offset: number,
  maxChars: number,
): Promise<JsonObject> {
  const { runId, status } = record;
  const { text, totalChars, warnings } = await windowOf(hub, record, part, offset, maxChars);
  const page = (piece: string): JsonObject => {
    const end = offset + piece.length;
    return {
      ok: true,
      runId,
      status,
      part,
      offset,
      totalChars,
      text: piece,
      nextOffset: end < totalChars ? end : undefined,
      warnings: warnings.length > 0 ? warnings.map((warning) => clip(warning, maxChars / 10)) : undefined,
    };
  };
  let piece = text;
  let size = JSON.stringify(page(piece)).length;
  // Escapes make JSON longer than its text.
  while (size > maxChars && piece.length > 2) {
    piece = head(piece, Math.max(Math.floor((piece.length * maxChars) / size) - 1, 2));
    size = JSON.stringify(page(piece)).length;
  }
  return page(piece);
}
