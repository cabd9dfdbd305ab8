import { stripVTControlCharacters } from 'node:util';
import { wordFailure, type Failure } from '../common/errors.js';
import { formatLocalTime, SHORT_ID_CHARS } from '../common/format.js';
import { CONTROL_CHARACTERS, printable } from '../common/text.js';
import { TERMINAL_TERMS } from './vocabulary.js';

/** A run's id in a sentence. One in a path or in quotes is a name or was typed so, and stays whole. */
const ID_IN_PROSE = /(?<![\w/\\"-])\d{8}-\d{6}-[\da-f]{13}(?![\w/\\-])/g;
const STYLES = {
  bold: 1,
  dim: 2,
  italic: 3,
  underline: 4,
  strike: 9,
  red: 31,
  green: 32,
  yellow: 33,
  cyan: 36,
} as const;
export type Style = keyof typeof STYLES;

/** Text from a model, a CLI or a repository, made safe for a terminal. */
export function plain(text: string): string {
  return printable(stripVTControlCharacters(text));
}

/** Makes `text` plain, then colours it if `stream` is a terminal that wants colour. */
export function paint(style: Style | Style[], text: string, stream: NodeJS.WriteStream = process.stdout): string {
  const codes = hasColours(stream) ? [style].flat().map((name) => `\u001b[${STYLES[name]}m`) : [];
  return codes.length > 0 && text !== '' ? `${codes.join('')}${plain(text)}\u001b[0m` : plain(text);
}

export function hasColours(stream: NodeJS.WriteStream = process.stdout): boolean {
  return stream.isTTY && stream.hasColors();
}

/** The end of a run's id, which is random. */
export function shortId(runId: string): string {
  return runId.slice(-SHORT_ID_CHARS);
}

/** A person gets the short id. A pipe gets the whole one, which tools take too. */
export function shownId(runId: string, stream: NodeJS.WriteStream = process.stdout): string {
  return stream.isTTY ? shortId(runId) : runId;
}

/** Workflows name runs by their whole ids, since they do not know who will read them. */
export function withShownIds(
  text: string,
  stream: NodeJS.WriteStream = process.stdout,
  isRun: (id: string) => boolean = () => true,
): string {
  return text.replace(ID_IN_PROSE, (id) => (isRun(id) ? shownId(id, stream) : id));
}

export function describeWarning(warning: string, stream: NodeJS.WriteStream = process.stdout): string {
  return paint('yellow', `warning: ${withShownIds(warning, stream)}`, stream);
}

export function printWarning(warning: string): void {
  printError(describeWarning(warning, process.stderr));
}

export function describeFailure(failure: Failure, stream: NodeJS.WriteStream): string {
  const { code, message, hint, retryAt } = wordFailure(failure, TERMINAL_TERMS);
  const reset = retryAt === undefined ? '' : ` It resets at ${formatLocalTime(retryAt)}.`;
  return `${paint('red', code, stream)}: ${plain(withShownIds(`${message}\n${hint}${reset}`, stream))}`;
}

/** Where lines should wrap. A pipe has no width. */
export function terminalWidth(stream: NodeJS.WriteStream = process.stdout): number {
  return stream.isTTY && stream.columns > 0 ? stream.columns : Infinity;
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
