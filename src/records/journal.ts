// A journal is a file of JSON lines that is only ever appended to, so a reader's cursor stays good while it grows.
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import * as z from 'zod';
import { parseJson } from '../common/json.js';
import type { AgentEvent } from '../parsers/events.js';
import { commandSchema, fileChangeSchema, toolSchema, usageSchema } from './schemas.js';
import { runFile } from './store.js';

/** A redacted event of an agent. */
export type JournalEvent = AgentEvent & {
  /** Since the member's CLI started. */
  atMs: number;
  /** Absent in what version 1.0.0 wrote. */
  member?: string;
  /** A secret was taken out of it. */
  redacted?: true;
};

export interface JournalPage<Entry> {
  entries: Entry[];
  /** Where the next read goes on. */
  cursor: number;
}

const failureCode = z.enum(['not_logged_in', 'rate_limited', 'model_unreachable', 'session_not_found']).optional();
const message = z.string();
const stamped = z.object({ atMs: z.number(), member: z.string().optional(), redacted: z.literal(true).optional() });
const eventSchema: z.ZodType<JournalEvent> = z.discriminatedUnion('type', [
  stamped.extend({ type: z.literal('session'), id: z.string() }),
  stamped.extend({ type: z.literal('model'), name: z.string() }),
  stamped.extend({ type: z.literal('working'), label: z.string() }),
  stamped.extend({ type: z.literal('text'), text: z.string(), continues: z.boolean().optional() }),
  stamped.extend({ type: z.literal('command'), ...commandSchema.shape }),
  stamped.extend({ type: z.literal('tool'), ...toolSchema.shape }),
  stamped.extend({ type: z.literal('file_change'), ...fileChangeSchema.shape }),
  stamped.extend({
    type: z.literal('retry'),
    message,
    code: failureCode,
    wait: z.union([z.number(), z.literal('unannounced')]).optional(),
    endless: z.boolean().optional(),
  }),
  stamped.extend({ type: z.literal('denied'), message }),
  stamped.extend({ type: z.literal('warning'), message }),
  stamped.extend({ type: z.literal('usage'), usage: usageSchema }),
  z.discriminatedUnion('ok', [
    stamped.extend({
      type: z.literal('verdict'),
      ok: z.literal(true),
      answer: z.string(),
      cut: z.boolean().optional(),
    }),
    stamped.extend({ type: z.literal('verdict'), ok: z.literal(false), message, code: failureCode }),
  ]),
]);

/** The whole lines from `cursor` on. A last line that is still being written, or was cut short, is left out. */
export function readJournalText(file: string, cursor = 0): { text: string; cursor: number } {
  const bytes = bytesFrom(file, cursor);
  const length = bytes.lastIndexOf('\n') + 1;
  return { text: bytes.toString('utf8', 0, length), cursor: cursor + length };
}

/** A damaged entry is skipped. */
export function readJournal<Entry>(file: string, schema: z.ZodType<Entry>, from = 0): JournalPage<Entry> {
  const { text, cursor } = readJournalText(file, from);
  return { entries: text.split('\n').flatMap((line) => schema.safeParse(parseJson(line)).data ?? []), cursor };
}

/** A workflow's journal holds the events of all its members, in the order they came. */
export function readEvents(stateDir: string, runId: string, cursor = 0): JournalPage<JournalEvent> {
  return readJournal(runFile(stateDir, runId, 'events'), eventSchema, cursor);
}

function bytesFrom(file: string, position: number): Buffer {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(file, 'r');
    const bytes = Buffer.alloc(Math.max(fstatSync(descriptor).size - position, 0));
    return bytes.subarray(0, readSync(descriptor, bytes, { position }));
  } catch {
    return Buffer.alloc(0);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
