import { text } from 'node:stream/consumers';
import { MIN_TIMEOUT_SECONDS } from '../config/agent-settings.js';
import { integer } from '../config/setting.js';
import type { Hub } from '../runs/hub.js';
import { MAX_PROMPT_CHARS } from '../runs/turn/admit.js';
import { parseOption, usageError, type Option } from './command.js';

const MAX_BYTES_PER_CHAR = 4;

export const TIMEOUT_OPTION = {
  type: 'string',
  value: 'SECONDS',
  help: 'Time limit for each agent.',
} as const satisfies Option;
export const BACKGROUND_OPTION = { type: 'boolean', help: 'Start a job and print its id.' } as const satisfies Option;
export const AGENTS_OPTION = {
  type: 'string',
  multiple: true,
  value: 'LIST',
  help: 'Who takes part: NAME or NAME:MODEL, comma-separated.',
} as const satisfies Option;

export function timeoutOption(typed: string | undefined, { settings }: Hub): number | undefined {
  return parseOption('timeout', typed, integer(MIN_TIMEOUT_SECONDS, settings.maxTimeoutSeconds));
}

export function agentsOption(typed: string[] | undefined): string[] | undefined {
  return typed?.flatMap((list) => list.split(','));
}

/** The prompt from the command line, or from stdin if there is none or it is `-`. */
export async function promptFrom(words: string[]): Promise<string> {
  const typed = words.join(' ');
  if (typed !== '' && typed !== '-') return typed;
  if (typed === '' && process.stdin.isTTY) throw usageError('Give a prompt, as an argument or on stdin.');
  return text(untilTooLong(process.stdin));
}

/** Stops where the run is sure to refuse the prompt, so that a pipe without an end is not waited for. */
async function* untilTooLong(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let bytes = 0;
  for await (const chunk of chunks) {
    yield chunk;
    if ((bytes += chunk.length) > MAX_BYTES_PER_CHAR * MAX_PROMPT_CHARS) return;
  }
}

export function runIdFrom(positionals: string[]): string {
  const [runId] = positionals;
  if (runId === undefined || positionals.length > 1)
    throw usageError('Name one run. `local-agent-hub runs` lists them.');
  return runId;
}
