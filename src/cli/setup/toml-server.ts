import { parse, stringify } from 'smol-toml';
import { asObject, isObject, type JsonObject } from '../../common/json.js';
import { NAME } from '../../package.js';
import { lineEnding, sameValue } from './config-file.js';

/** Sets or, without `entry`, removes the hub's tables in Codex's config. Every other line stays as it is. */
export function setServer(text: string, entry?: JsonObject): string {
  const eol = lineEnding(text);
  const lines = text.split(/(?<=\n)/);
  const own = ownLines(lines);
  const table = entry ? `${formatServer(entry)}\n`.replaceAll('\n', eol) : '';
  const [first] = own;
  const edited =
    first === undefined
      ? `${text}${eol}${table}`
      : lines.map((line, index) => (index === first ? table : own.has(index) ? '' : line)).join('');

  const [before, after] = [split(text), tryParse(edited) && split(edited)];
  if (after && sameValue(after.rest, before.rest) && sameValue(after.entry, entry)) return edited;
  throw new Error(`its servers are written inline. Write each as a table, such as [mcp_servers.${NAME}].`);
}

export function readServer(text: string): JsonObject | undefined {
  return split(text).entry;
}

export function formatServer(entry: JsonObject): string {
  return stringify({ mcp_servers: { [NAME]: entry } }).trim();
}

export function parseToml(text: string): JsonObject {
  return parse(text, { integersAsBigInt: 'asNeeded' });
}

function split(text: string): { entry?: JsonObject; rest: JsonObject } {
  const config = parseToml(text);
  const { [NAME]: entry, ...others } = asObject(config.mcp_servers);
  return { entry: isObject(entry) ? entry : undefined, rest: { ...config, mcp_servers: others } };
}

/** The headers and keys of the hub's tables, and the blank lines between them. A comment's line is never among them. */
function ownLines(lines: string[]): Set<number> {
  const own = new Set<number>();
  let inside = false;
  for (const [index, line] of lines.entries()) {
    const header = line.trimStart().startsWith('[') && tryParse(line);
    if (header) inside = NAME in asObject(header.mcp_servers);
    if (!inside || /^\s*(?:#|$)/.test(line)) continue;
    if (own.size > 0 && lines[index - 1]?.trim() === '') own.add(index - 1);
    own.add(index);
  }
  return own;
}

function tryParse(text: string): JsonObject | undefined {
  try {
    return parseToml(text);
  } catch {
    return undefined;
  }
}
