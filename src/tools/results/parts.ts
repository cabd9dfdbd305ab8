import type { JsonObject } from '../../common/json.js';
import { clip, head } from '../../common/text.js';
import type { Hub } from '../../hub/hub.js';
import type { RunRecord } from '../../records/types.js';
import { diffOf, eventsOf, stateOf, type PartText } from '../../workflows/history/views.js';
import { toResult } from './to-result.js';

export const PARTS = ['summary', 'answer', 'diff', 'events'] as const;
export type Part = (typeof PARTS)[number];

/** One part of a run as text. A workflow has no answer but its whole result. */
export async function partOf(hub: Hub, record: RunRecord, part: Part): Promise<PartText> {
  if (part === 'diff') return diffOf(hub, record);
  if (part === 'events') return { text: eventsOf(hub, record).text, warnings: [] };
  const state = await stateOf(hub, record);
  if (part === 'summary' || record.kind !== 'run')
    return { text: JSON.stringify(toResult(state, { whole: part === 'answer' })), warnings: [] };
  return { text: state.kind === 'run' ? (state.finalMessage ?? '') : '', warnings: [] };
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
