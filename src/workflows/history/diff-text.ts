import { open, type FileHandle } from 'node:fs/promises';
import { messageOf } from '../../common/errors.js';
import { head } from '../../common/text.js';
import type { Hub } from '../../hub/hub.js';
import { redactedBlocks } from '../../policy/redact-file.js';
import { REDACTION_WARNING, type Redact } from '../../policy/redact.js';
import { isActive, readRecord, runFile } from '../../records/store.js';
import type { RunRecord } from '../../records/types.js';
import { pendingDiff } from '../../workspaces/worktrees/pending.js';
import { recommendedRunId } from '../solve/recommended.js';
import { outcomeOf } from './recover.js';

// A patch can be far larger than the hub's memory should be, so it is only ever read and redacted in blocks.

const MAX_FILE_CHARS = 1_000_000;
const MAX_TOTAL_CHARS = 8_000_000;
const CUT_NOTE = '\n\\ The rest is too long to show here. `show RUN --part diff` prints all of it.\n';
const KEPT_INDEXES = 8;

/** A stretch of a longer text. */
export interface TextWindow {
  text: string;
  totalChars: number;
  warnings: string[];
}

/** Where each block of a patch begins, in the file and in its redacted text. */
interface BlockIndex {
  starts: { byte: number; char: number }[];
  totalChars: number;
  wasRedacted: boolean;
}

/** Those of the patches that were paged last, so that a further page need not redact all of its patch again. */
const indexes = new WeakMap<Redact, Map<string, BlockIndex>>();

/** Hands the redacted diff to `write` piece by piece, and resolves to its warnings. */
export function streamDiff(
  hub: Hub,
  record: RunRecord,
  write: (text: string) => Promise<void> | void,
): Promise<string[]> {
  return withPatch(hub, record, async (file, warnings) => {
    let wasRedacted = false;
    for await (const block of file ? redactedBlocks(file, hub.redact) : []) {
      wasRedacted ||= block.wasRedacted;
      await write(block.text);
    }
    return wasRedacted ? [...warnings, REDACTION_WARNING] : warnings;
  });
}

/** At most `length` characters of the redacted diff, from `offset` on. */
export function diffWindow(hub: Hub, record: RunRecord, offset: number, length: number): Promise<TextWindow> {
  return withPatch(hub, record, async (file, warnings) => {
    if (!file) return { text: '', totalChars: 0, warnings };
    const { starts, totalChars, wasRedacted } = await indexOf(file, hub.redact);
    const { byte = 0, char = 0 } = starts.findLast((start) => start.char <= offset) ?? {};
    let text = '';
    for await (const block of redactedBlocks(file, hub.redact, byte))
      if ((text += block.text).length >= offset - char + length) break;
    return {
      text: head(text.slice(offset - char), length),
      totalChars,
      warnings: wasRedacted ? [...warnings, REDACTION_WARNING] : warnings,
    };
  });
}

/** The redacted diff for a person to read. A huge file's part is cut short with a note, so that the next files still show. */
export async function diffOf(hub: Hub, record: RunRecord): Promise<{ text: string; warnings: string[] }> {
  const kept: string[] = [];
  let [fileChars, totalChars, isCut, atLineStart] = [0, 0, false, true];
  const warnings = await streamDiff(hub, record, (block) => {
    for (const piece of block.split(/(?<=\n)(?=diff --git )/)) {
      if (atLineStart && piece.startsWith('diff --git ') && totalChars < MAX_TOTAL_CHARS)
        [fileChars, isCut] = [0, false];
      atLineStart = piece.endsWith('\n');
      if (isCut) continue;
      const shown = head(piece, Math.min(MAX_FILE_CHARS - fileChars, MAX_TOTAL_CHARS - totalChars));
      isCut = shown.length < piece.length;
      // A slice would keep its whole block alive.
      kept.push(structuredClone(shown), isCut ? CUT_NOTE : '');
      fileChars += shown.length;
      totalChars += shown.length;
    }
  });
  return { text: kept.join(''), warnings };
}

/** While a patch waits, its diff is what an apply would merge. Otherwise it is what the run itself left, if anything. */
async function withPatch<Result>(
  hub: Hub,
  record: RunRecord,
  use: (file: FileHandle | undefined, warnings: string[]) => Promise<Result>,
): Promise<Result> {
  if (record.kind === 'solve') {
    const outcome = isActive(record.status) ? undefined : await outcomeOf(hub, record);
    const winner = readRecord(hub.settings.stateDir, recommendedRunId(outcome) ?? '');
    if (winner) return withPatch(hub, winner, use);
    const patches = outcome?.kind === 'solve' ? outcome.candidates.filter((each) => each.changedFiles.length > 0) : [];
    const ids = patches.map(({ runId, member }) => `${runId} (${member})`).join(', ');
    return use(undefined, [
      `This solve recommends no patch.${ids && ` Ask for a candidate's diff by its id: ${ids}.`}`,
    ]);
  }
  let file: FileHandle | undefined;
  let warnings: string[] = [];
  try {
    const pending = await pendingDiff(hub, record);
    if (pending) [file, warnings] = [await open(pending.patchFile), pending.warnings];
  } catch (error) {
    warnings = [`The worktree cannot be read, so this is the patch that the run saved: ${messageOf(error)}`];
  }
  file ??= await open(runFile(hub.settings.stateDir, record.runId, 'patch')).catch(() => undefined);
  try {
    return await use(file, warnings);
  } finally {
    await file?.close();
  }
}

async function indexOf(file: FileHandle, redact: Redact): Promise<BlockIndex> {
  const { dev, ino, size, ctimeNs } = await file.stat({ bigint: true });
  const key = [dev, ino, size, ctimeNs].join();
  const known = indexes.get(redact)?.get(key);
  if (known) return known;
  const index: BlockIndex = { starts: [], totalChars: 0, wasRedacted: false };
  for await (const { startByte, text, wasRedacted } of redactedBlocks(file, redact)) {
    index.starts.push({ byte: startByte, char: index.totalChars });
    index.totalChars += text.length;
    index.wasRedacted ||= wasRedacted;
  }
  // A small patch is soon read again, and one that replaces it within a tick of the clock could get its key.
  if (index.starts.length > 1)
    indexes.set(redact, new Map([...(indexes.get(redact) ?? []), [key, index] as const].slice(-KEPT_INDEXES)));
  return index;
}
