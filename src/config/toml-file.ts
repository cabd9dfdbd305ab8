import { closeSync, constants, fstatSync, openSync, readFileSync } from 'node:fs';
import { parse, TomlError } from 'smol-toml';
import { HubError, messageOf } from '../common/errors.js';
import { isObject, type JsonObject } from '../common/json.js';
import { decodeText, oneLine } from '../common/text.js';

export const MAX_CONFIG_BYTES = 65_536;
const MAX_KEY_CHARS = 80;

/** Strings, comments, brackets and line ends: all that decides where a statement ends. */
const TOKEN =
  /"""(?:\\.?|[^\\])*?(?:"{3,5}|$)|'''.*?(?:'{3,5}|$)|"(?:\\[^\n]|[^"\\\n])*"?|'[^'\n]*'?|#[^\n]*|[[\]{}\n]/gs;

/** One key of a table. */
export interface TomlEntry {
  /** The key in lower case, with underscores for hyphens. */
  key: string;
  /** The key and the tables above it, as typed. */
  path: string[];
  value: unknown;
  line: number;
}

interface Statement {
  line: number;
  text: string;
}

/** A parsed config file that knows the line of each key, which smol-toml does not keep. */
export class TomlFile {
  readonly name: string;
  private readonly top: JsonObject;
  private readonly lines = new Map<string, number>();

  /** Throws `invalid_setting` if the text is not TOML. */
  constructor(text: string, name: string) {
    this.name = name;
    if (Buffer.byteLength(text) > MAX_CONFIG_BYTES) throw tooLarge(name);
    const statements = splitStatements(text);
    try {
      this.top = parse(text, { maxDepth: 16, integersAsBigInt: 'asNeeded' });
    } catch (error) {
      throw error instanceof TomlError ? syntaxError(name, error, statements) : error;
    }
    let table: string[] = [];
    for (const { line, text } of statements) {
      const isHeader = text.trimStart().startsWith('[');
      const path = [...(isHeader ? [] : table), ...firstKeys(parse(text, { integersAsBigInt: true }))].slice(0, 3);
      if (isHeader) table = path;
      for (const id of pathIds(path)) if (!this.lines.has(id)) this.lines.set(id, line);
    }
  }

  /** The keys of a table, by default of the top one, in the file's order. */
  entries(table?: TomlEntry): TomlEntry[] {
    const values = table ? table.value : this.top;
    return Object.entries(isObject(values) ? values : {})
      .map(([typed, value]) => {
        const path = [...(table?.path ?? []), typed];
        const line = this.lines.get(JSON.stringify(path)) ?? table?.line ?? 1;
        return { key: typed.trim().toLowerCase().replaceAll('-', '_'), path, value, line };
      })
      .sort((a, b) => a.line - b.line);
  }

  /** Starts a message about a key: the file, the line and the key. */
  describe({ path, line }: TomlEntry): string {
    return `${this.name}, line ${line}: ${oneLine(path.join('.'), MAX_KEY_CHARS)}`;
  }
}

export function isTable(value: unknown): value is JsonObject {
  return isObject(value) && !(value instanceof Date);
}

export function isTextList(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((item) => typeof item === 'string');
}

/** A config file's text, or undefined if there is no such file. Anything but a small file of UTF-8 is refused. */
export function readTomlText(file: string, { followLink }: { followLink: boolean }): string | undefined {
  let descriptor: number | undefined;
  try {
    // Without O_NONBLOCK, opening a pipe waits for a writer.
    descriptor = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK | (followLink ? 0 : constants.O_NOFOLLOW));
    const stats = fstatSync(descriptor);
    if (!stats.isFile())
      throw brokenConfig(`${file} is ${stats.isDirectory() ? 'a directory, and ' : ''}not a regular file.`);
    if (stats.size > MAX_CONFIG_BYTES) throw tooLarge(file);
    return decodeText(readFileSync(descriptor));
  } catch (error) {
    if (error instanceof HubError) throw error;
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT' || code === 'ENOTDIR') return undefined;
    throw brokenConfig(`Cannot read ${file}: ${messageOf(error)}.`);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

export function brokenConfig(message: string): HubError {
  return new HubError('invalid_setting', message, 'Correct the file. `local-agent-hub config` shows how it is read.');
}

function tooLarge(name: string): HubError {
  return brokenConfig(`${name} is larger than ${MAX_CONFIG_BYTES / 1024} KiB.`);
}

/** Leaves out the lines that smol-toml quotes, since they may hold a secret. */
function syntaxError(name: string, error: TomlError, statements: Statement[]): HubError {
  const reason = error.message.replace(/^Invalid TOML document: |\n.*/gs, '');
  const statement = statements.findLast(({ line }) => line <= error.line);
  const key = /^\s*\[*([\w.-]+)/.exec(statement?.text ?? '')?.[1];
  const subject = key ? `${oneLine(key, MAX_KEY_CHARS)} is not` : 'this is not';
  return brokenConfig(
    `${name}, line ${error.line}: ${subject} valid TOML (${reason}). ${syntaxAdvice(statement?.text ?? '')}.`,
  );
}

function syntaxAdvice(statement: string): string {
  if (/\r(?!\n)/.test(statement)) return 'Its lines end in CR alone, so save it with LF or CRLF';
  if (/^\s*```/.test(statement)) return 'Remove the lines of the Markdown fence';
  if (statement.includes('\\')) return 'A path with backslashes goes in single quotes';
  return 'Write key = value, with plain spaces, text in straight quotes, and true or false in lower case';
}

/** The table headers and the assignments. An assignment may span lines. */
function splitStatements(text: string): Statement[] {
  const statements: Statement[] = [];
  let [start, line, depth] = [0, 1, 0];
  const endAt = (end: number): void => {
    const statement = text.slice(start, end);
    if (!/^\s*(?:#|$)/.test(statement)) statements.push({ line, text: statement });
    line += statement.split('\n').length - 1;
    start = end;
  };
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    if (token === '[' || token === '{') depth += 1;
    else if (token === ']' || token === '}') depth -= 1;
    else if (token === '\n' && depth <= 0) endAt(index + 1);
  }
  endAt(text.length);
  return statements;
}

/** The path that a statement sets. No key of a config file lies deeper than three. */
function firstKeys(value: unknown, depth = 3): string[] {
  const [first] = depth > 0 && isTable(value) ? Object.entries(value) : [];
  return first ? [first[0], ...firstKeys(first[1], depth - 1)] : [];
}

function pathIds(path: string[]): string[] {
  return path.map((_, index) => JSON.stringify(path.slice(0, index + 1)));
}
