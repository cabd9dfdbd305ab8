import {
  createScanner,
  findNodeAtLocation,
  getNodeValue,
  parseTree,
  printParseErrorCode,
  type Node,
  type ParseError,
} from 'jsonc-parser';
import { asObject, type JsonObject } from '../../common/json.js';
import { lineEnding } from './config-file.js';

// jsonc-parser's own `modify` reformats the neighbouring property, and deletes the comments beside one that it removes.

export function parseJsonc(text: string): JsonObject {
  return asObject(getNodeValue(parseRoot(text)));
}

/** Replaces the value at `path`, or adds it as the first property of its object. */
export function setProperty(text: string, path: string[], value: unknown): string {
  const root = parseRoot(text);
  const [parentPath, key = ''] = [path.slice(0, -1), path.at(-1)];
  const parent = findNodeAtLocation(root, parentPath);
  if (parent?.type !== 'object') return setProperty(text, parentPath, { [key]: value });

  const step = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const newline = (depth: number): string => lineEnding(text) + step.repeat(depth);
  const json = JSON.stringify(value, null, step).replaceAll('\n', newline(path.length));
  const existing = findNodeAtLocation(root, path);
  if (existing) return splice(text, existing.offset, existing.offset + existing.length, json);

  const inside = parent.offset + 1;
  // A comment on the line of the brace stays on it.
  const at = inside + (/^[ \t]*\/\/[^\r\n]*/.exec(text.slice(inside))?.[0].length ?? 0);
  const after = parent.children?.length ? ',' : text[at] === '}' ? newline(parentPath.length) : '';
  return splice(text, at, at, `${newline(path.length)}${JSON.stringify(key)}: ${json}${after}`);
}

/** Removes the property and one comma beside it. */
export function removeProperty(text: string, path: string[]): string {
  const property = findNodeAtLocation(parseRoot(text), path)?.parent;
  if (!property) return text;
  const end = property.offset + property.length;
  const siblings = property.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(property) - 1];
  const comma = commaAfter(text, property) ?? (previous && commaAfter(text, previous));
  const start = text.slice(0, property.offset).replace(/(?:\r?\n)?[ \t]*$/, '').length;
  // Joining the lines would put whatever follows into a comment that ends the line before.
  const from = /^,?[ \t]*\r?\n/.test(text.slice(end)) ? start : property.offset;
  if (comma === undefined) return splice(text, from, end);
  return comma < from
    ? splice(splice(text, from, end), comma, comma + 1)
    : splice(splice(text, comma, comma + 1), from, end);
}

function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(node.offset + node.length);
  scanner.scan();
  return text[scanner.getTokenOffset()] === ',' ? scanner.getTokenOffset() : undefined;
}

function parseRoot(text: string): Node {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true });
  const [error] = errors;
  if (error)
    throw new Error(`${printParseErrorCode(error.error)} on line ${text.slice(0, error.offset).split('\n').length}.`);
  if (root?.type !== 'object') throw new Error('it does not hold a JSON object.');
  return root;
}

function splice(text: string, start: number, end: number, replacement = ''): string {
  return text.slice(0, start) + replacement + text.slice(end);
}
