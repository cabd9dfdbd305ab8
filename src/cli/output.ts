import { stripVTControlCharacters } from 'node:util';
import { wordFailure, type Failure } from '../common/errors.js';
import { formatLocalTime } from '../common/format.js';
import { CONTROL_CHARACTERS, printable } from '../common/text.js';
import { TERMINAL_TERMS } from './vocabulary.js';

const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 } as const;

/** Text from a model, a CLI or a repository, made safe for a terminal. */
export function plain(text: string): string {
  return printable(stripVTControlCharacters(text));
}

/** Makes `text` plain, then colours it if `stream` is a terminal that wants colour. */
export function paint(style: keyof typeof STYLES, text: string, stream: NodeJS.WriteStream = process.stdout): string {
  return stream.isTTY && stream.hasColors() ? `\u001b[${STYLES[style]}m${plain(text)}\u001b[0m` : plain(text);
}

export function describeFailure(failure: Failure, stream: NodeJS.WriteStream): string {
  const { code, message, hint, retryAt } = wordFailure(failure, TERMINAL_TERMS);
  const reset = retryAt === undefined ? '' : ` It resets at ${formatLocalTime(retryAt)}.`;
  return `${paint('red', code, stream)}: ${plain(`${message}\n${hint}${reset}`)}`;
}

/** Where lines should wrap. A pipe has no width. */
export function terminalWidth(): number {
  return process.stdout.isTTY && process.stdout.columns > 0 ? process.stdout.columns : Infinity;
}

/** Prints as is: pass foreign text through `plain` or `paint` first. */
export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

export function printError(text: string): void {
  process.stderr.write(`${text}\n`);
}

export function printJson(value: unknown): void {
  print(jsonText(value));
}

export function jsonText(value: unknown): string {
  // JSON.stringify leaves C1 controls and direction overrides raw, and terminals act on them.
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(value, null, 2).replace(CONTROL_CHARACTERS, escape);
}
