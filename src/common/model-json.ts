import { isObject, parseJson, type JsonObject } from './json.js';

type Span = [start: number, end: number];

/**
 * The outermost JSON objects in a model's text, in order: bare, fenced or amid prose. Takes linear time. The whole
 * objects inside a broken one are found too, so check each result's shape.
 */
export function findJsonObjects(text: string): JsonObject[] {
  const spans: Span[] = [];
  const opening = /\{\s*["}]/g;
  for (let match = opening.exec(text); match; match = opening.exec(text)) {
    opening.lastIndex = scan(text, match.index, spans);
  }
  return spans.map((span) => parseJson(text.slice(...span))).filter(isObject);
}

/** Follows JSON tokens from an opening brace, adds the balanced objects to `spans`, and says where to search next. */
function scan(text: string, start: number, spans: Span[]): number {
  const token = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"|[{}]|[\s\d,:[\].+-]+|(?<=[\d.])[eE]|true|false|null/y;
  const open: number[] = [];
  let resume = start;
  token.lastIndex = start;
  for (let match = token.exec(text); match; match = token.exec(text)) {
    // A stray quote in prose makes a string of what follows it, which may hold the real opening brace.
    resume = match[0].startsWith('"') ? match.index + 1 : token.lastIndex;
    if (match[0] === '{') open.push(match.index);
    if (match[0] !== '}') continue;
    const from = open.pop() ?? start;
    while ((spans.at(-1)?.[0] ?? -1) > from) spans.pop();
    spans.push([from, token.lastIndex]);
    if (open.length === 0) break;
  }
  return resume;
}

/** Even a model that is held to a schema writes `Request changes` for `request_changes`. */
export function foldKeyword(value: unknown): unknown {
  return typeof value === 'string'
    ? value
        .trim()
        .toLowerCase()
        .replace(/[\s-]+/g, '_')
    : value;
}
