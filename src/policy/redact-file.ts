import type { FileHandle } from 'node:fs/promises';
import type { Redact } from './redact.js';

const BLOCK_BYTES = 256 * 1024;
/** More than any rule looks ahead or back. */
const LOOKAHEAD_BYTES = 48 * 1024;
/** Where in a block its end may lie, in the order tried. */
const CUTS = [1, 0.9, 0.75, 0.5];
const SEPARATORS = ['\n', ',', ';', ' ', '\t'];
const MAX_SEARCH_BYTES = 4096;

export interface RedactedBlock {
  /** Where the block begins in the file. Reading can start again from there. */
  startByte: number;
  text: string;
  wasRedacted: boolean;
}

/** A file's text in blocks that join to what `redact` makes of the whole. A block is as long as its longest secret needs. */
export async function* redactedBlocks(file: FileHandle, redact: Redact, fromByte = 0): AsyncGenerator<RedactedBlock> {
  const { size } = await file.stat();
  let buffer = Buffer.allocUnsafe(Math.min(BLOCK_BYTES + LOOKAHEAD_BYTES, size));
  for (let startByte = fromByte; startByte < size;) {
    const { bytesRead } = await file.read(buffer, 0, buffer.length, startByte);
    if (bytesRead === 0) return;
    const block = firstBlock(buffer.subarray(0, bytesRead), startByte + bytesRead >= size, redact);
    if (!block) {
      buffer = Buffer.allocUnsafe(buffer.length * 2);
      continue;
    }
    yield { startByte, text: block.text, wasRedacted: block.wasRedacted };
    startByte += block.bytes;
  }
}

/** A cut is safe if what follows it is redacted the same with and without what precedes it. Undefined if none is. */
function firstBlock(
  bytes: Buffer,
  isLast: boolean,
  redact: Redact,
): { text: string; bytes: number; wasRedacted: boolean } | undefined {
  const exact = bytes.toString();
  const whole = redact(exact);
  if (isLast) return { text: whole, bytes: bytes.length, wasRedacted: whole !== exact };
  for (const share of CUTS) {
    const cut = boundaryBefore(bytes, Math.floor((bytes.length - LOOKAHEAD_BYTES) * share));
    const rest = redact(bytes.toString('utf8', cut));
    if (cut <= 0 || !whole.endsWith(rest)) continue;
    const text = whole.slice(0, whole.length - rest.length);
    return { text, bytes: cut, wasRedacted: whole !== exact && text !== bytes.toString('utf8', 0, cut) };
  }
  return undefined;
}

/** The start of a line near `position`, or else of a word, or else of a character. */
function boundaryBefore(bytes: Buffer, position: number): number {
  const from = Math.max(position - MAX_SEARCH_BYTES, 0);
  const near = bytes.subarray(from, position);
  const separator = SEPARATORS.map((each) => near.lastIndexOf(each)).find((index) => index >= 0);
  if (separator !== undefined) return from + separator + 1;
  // UTF-8 has at most three bytes after a character's first, and they begin with the bits 10.
  return [0, 1, 2, 3].map((back) => position - back).find((at) => (bytes[at] ?? 0) >> 6 !== 2) ?? position;
}
