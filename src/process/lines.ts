const NEWLINE = 0x0a;
export const MAX_LINE_BYTES = 64 * 1024 * 1024;

export interface LineHandlers {
  onLine: (line: string, bytes: number) => void;
  /** A line past the limit is dropped whole: a part of it could hold a part of a secret. */
  onDropped?: () => void;
  /** Gets all the bytes of such a line, piece by piece, before `onDropped`. */
  onDroppedBytes?: (bytes: Buffer) => void;
  maxLineBytes?: number;
}

/**
 * Splits on `\n` alone, since U+2028 appears raw in JSON lines and `readline` may split there.
 * A chunk is not used after the next one is asked for, so the source may reuse its buffer.
 */
export async function readLines(
  chunks: AsyncIterable<Buffer> | Iterable<Buffer>,
  { onLine, onDropped, onDroppedBytes, maxLineBytes = MAX_LINE_BYTES }: LineHandlers,
): Promise<void> {
  let held = Buffer.alloc(0);
  let length = 0;

  const hold = (part: Buffer): void => {
    const needed = length + part.length;
    if (needed <= maxLineBytes) {
      if (needed > held.length) held = Buffer.concat([held.subarray(0, length)], Math.min(needed * 2, maxLineBytes));
      part.copy(held, length);
    } else {
      if (length <= maxLineBytes) onDroppedBytes?.(held.subarray(0, length));
      onDroppedBytes?.(part);
    }
    length = needed;
  };
  const emit = (): void => {
    if (length > maxLineBytes) onDropped?.();
    else if (length > 0) onLine(held.toString('utf8', 0, length), length + 1);
    length = 0;
  };

  for await (const chunk of chunks) {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      hold(chunk.subarray(start, end));
      emit();
      start = end + 1;
    }
    hold(chunk.subarray(start));
  }
  emit();
}
