import { once } from 'node:events';
import { fstatSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { DURATIONS } from '../common/durations.js';
import { HubError, messageOf } from '../common/errors.js';
import { decodeText } from '../common/text.js';
import { MAX_PROMPT_CHARS } from '../runs/turn/check-request.js';
import { usageError } from './command.js';
import { printError } from './output.js';

/** A character takes at most four. */
const MAX_BYTES = 4 * MAX_PROMPT_CHARS;

/** The words on the command line, then what is piped in. With no words, or `-` as the last, stdin is waited for. */
export async function promptFrom(words: string[]): Promise<string> {
  const asksForStdin = words.at(-1) === '-';
  const typed = (asksForStdin ? words.slice(0, -1) : words).join(' ');
  const readsStdin = asksForStdin || (typed === '' ? !process.stdin.isTTY : await hasPipedInput());
  const piped = readsStdin ? await readStdin() : '';
  const prompt = [typed, piped].filter(Boolean).join('\n\n');
  if (prompt.trim() === '') throw usageError('Give a prompt, as an argument or on stdin.');
  return prompt;
}

async function readStdin(): Promise<string> {
  const bytes = await buffer(untilTooLong(process.stdin));
  // Input that was cut off may end inside a character, and is refused for its length.
  if (bytes.length > MAX_BYTES) return bytes.toString();
  try {
    return decodeText(bytes);
  } catch (error) {
    const hint = 'Convert it, as with `iconv -f UTF-16 -t UTF-8`. In PowerShell, save it with `-Encoding utf8`.';
    throw new HubError('invalid_argument', `Cannot use what was piped in: ${messageOf(error)}.`, hint);
  }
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
    if ((bytes += chunk.length) > MAX_BYTES) return;
  }
}
