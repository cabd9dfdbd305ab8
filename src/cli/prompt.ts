import { once } from 'node:events';
import { fstatSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { DURATIONS } from '../common/durations.js';
import { MAX_PROMPT_CHARS } from '../runs/turn/check-request.js';
import { usageError } from './command.js';
import { printError } from './output.js';

const MAX_BYTES_PER_CHAR = 4;

/** The words on the command line, then what is piped in. With no words, or `-` as the last, stdin is waited for. */
export async function promptFrom(words: string[]): Promise<string> {
  const asksForStdin = words.at(-1) === '-';
  const typed = (asksForStdin ? words.slice(0, -1) : words).join(' ');
  const readsStdin = asksForStdin || (typed === '' ? !process.stdin.isTTY : await hasPipedInput());
  const piped = readsStdin ? await text(untilTooLong(process.stdin)) : '';
  const prompt = [typed, piped].filter(Boolean).join('\n\n');
  if (prompt.trim() === '') throw usageError('Give a prompt, as an argument or on stdin.');
  return prompt;
}

/** A script may pass on a pipe that nobody writes to or closes, so a silent one is given up. */
async function hasPipedInput(): Promise<boolean> {
  const stats = fstatSync(0);
  if (!stats.isFIFO()) return stats.isFile();
  try {
    await once(process.stdin, 'readable', { signal: AbortSignal.timeout(DURATIONS.silentPipe) });
    return true;
  } catch {
    process.stdin.destroy();
    printError(
      `Nothing came on stdin for ${DURATIONS.silentPipe / 1000} s, so it is left out. End the prompt with - to wait.`,
    );
    return false;
  }
}

/** Stops where the run is sure to refuse the prompt, so that a pipe without an end is not waited for. */
async function* untilTooLong(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let bytes = 0;
  for await (const chunk of chunks) {
    yield chunk;
    if ((bytes += chunk.length) > MAX_BYTES_PER_CHAR * MAX_PROMPT_CHARS) return;
  }
}
