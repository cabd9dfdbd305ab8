import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { text } from 'node:stream/consumers';
import { cutMiddle } from '../../common/cut.js';
import { asArray, asObject, asString, parseJson, type JsonObject } from '../../common/json.js';
import { redactDeep, type Redact } from '../../policy/redact.js';

/** A long session's file has hundreds of megabytes. The task is in its start, and all else that fits in its end. */
export const WINDOW_BYTES = 8 * 1024 * 1024;
const MAX_TOOL_CHARS = 4000;
const GAP = '[… earlier turns left out …]';
const SEPARATOR = '\n\n';
/** What Claude Code writes in the user's name. */
const HOST_NOTE = /^\s*<(?:system-reminder|local-command-\w+|command-name>\/clear)/;

/** A message, tool call or tool result. */
interface TranscriptEntry {
  speaker: 'user' | 'assistant' | 'tool call' | 'tool result' | 'tool error';
  /** Redacts, so it is called only for a turn that may be shown. */
  show: (redact: Redact) => string;
}

export interface Transcript {
  turns: TranscriptEntry[];
  /** False if the middle of the file was not read. */
  whole: boolean;
}

/** Reads a conversation in Claude Code's format. */
export async function readTranscript(file: string): Promise<Transcript> {
  const stats = await stat(file);
  if (!stats.isFile() || !file.endsWith('.jsonl')) throw new Error('it is not a .jsonl file');
  const read = async (range: { start?: number; end?: number }): Promise<TranscriptEntry[]> =>
    (await text(createReadStream(file, range))).split('\n').flatMap((line) => entriesOf(asObject(parseJson(line))));
  if (stats.size <= 2 * WINDOW_BYTES) return { turns: await read({}), whole: true };

  const task = (await read({ end: WINDOW_BYTES })).find(({ speaker }) => speaker === 'user');
  return { turns: [...(task ? [task] : []), ...(await read({ start: stats.size - WINDOW_BYTES }))], whole: false };
}

/** The task, then as many of the newest turns as fit in `room`. */
export function renderTranscript(
  { turns, whole }: Transcript,
  redact: Redact,
  room: number,
): { text: string; turns: number; cut: boolean } {
  const [task = '', ...newestFirst] = showWithin(turns, redact, room);
  const all = [task, ...newestFirst.toReversed()].join(SEPARATOR);
  if (whole && all.length <= room) return { text: all, turns: newestFirst.length + 1, cut: false };

  const start = [
    cutMiddle(task, newestFirst.length > 0 ? Math.floor(room / 3) : room - GAP.length - SEPARATOR.length),
    GAP,
  ];
  let left = room - start.join(SEPARATOR).length;
  const kept: string[] = [];
  for (const turn of newestFirst) {
    left -= SEPARATOR.length;
    if (turn.length > left && (kept.length > 0 || left <= 0)) break;
    kept.push(cutMiddle(turn, left));
    left -= turn.length;
  }
  return { text: [...start, ...kept.reverse()].join(SEPARATOR), turns: kept.length + 1, cut: true };
}

/** The task, then the turns after it from the newest back, until they alone overflow `room`. */
function showWithin(turns: TranscriptEntry[], redact: Redact, room: number): string[] {
  const taskIndex = Math.max(
    turns.findIndex(({ speaker }) => speaker === 'user'),
    0,
  );
  const shown: string[] = [];
  let length = 0;
  for (const turn of [...turns.slice(taskIndex, taskIndex + 1), ...turns.slice(taskIndex + 1).reverse()]) {
    const line = `[${turn.speaker}] ${turn.show(redact)}`;
    if (shown.push(line) > 1) length += line.length;
    if (length > room) break;
  }
  return shown;
}

function entriesOf({ type, message, isMeta, isSidechain }: JsonObject): TranscriptEntry[] {
  if ((type !== 'user' && type !== 'assistant') || isMeta === true || isSidechain === true) return [];
  return blocksOf(asObject(message).content).flatMap((block): TranscriptEntry[] => {
    if (block.type === 'tool_use') {
      const show: TranscriptEntry['show'] = (redact) =>
        cutMiddle(
          `${asString(block.name) ?? ''} ${JSON.stringify(redactDeep(redact, block.input ?? {}))}`,
          MAX_TOOL_CHARS,
        );
      return [{ speaker: 'tool call', show }];
    }
    if (block.type === 'tool_result') {
      const output = blocksOf(block.content).map((part) => asString(part.text) ?? `(${asString(part.type) ?? 'data'})`);
      const speaker = block.is_error === true ? 'tool error' : 'tool result';
      return [{ speaker, show: (redact) => cutMiddle(redact(output.join('\n')), MAX_TOOL_CHARS) }];
    }
    const said = asString(block.text)?.trim();
    return said && !HOST_NOTE.test(said) ? [{ speaker: type, show: (redact) => redact(said) }] : [];
  });
}

function blocksOf(content: unknown): JsonObject[] {
  return typeof content === 'string' ? [{ text: content }] : asArray(content).map(asObject);
}
