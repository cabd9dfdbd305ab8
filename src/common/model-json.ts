import { readBrokenObject, type BrokenObject } from './broken-json.js';
import { isObject, parseJson, type JsonObject } from './json.js';

type Span = [start: number, end: number];

export interface FoundAnswer {
  /** The last valid object that has one of the keys. */
  whole?: JsonObject;
  /** One after it that has one of the keys, but is not valid JSON. */
  broken?: BrokenObject;
}

/**
 * Finds the answer in a model's text by its `keys`, the most telling first. The last counts, since a draft or a quoted
 * example comes before the answer. Takes linear time.
 */
export function findAnswer(text: string, keys: string[]): FoundAnswer {
  const objects = locateObjects(text);
  const [whole] = keys.flatMap((key) => objects.findLast(({ object }) => key in object) ?? []);
  const gaps = objects.map(({ span }, index): Span => [objects[index - 1]?.span[1] ?? 0, span[0]]);
  gaps.push([objects.at(-1)?.span[1] ?? 0, text.length]);
  const openings = gaps
    .filter(([start]) => start >= (whole?.span[1] ?? 0))
    .flatMap(([start, end]) =>
      [...text.slice(start, end).matchAll(/\{\s*"(\w+)"\s*:/g)].map(({ index, 1: key = '' }) => ({
        at: start + index,
        key,
      })),
    );
  const opening = openings.findLast(({ key }) => keys.includes(key)) ?? openings[0];
  const broken = opening && readBrokenObject(text.slice(opening.at));
  return { whole: whole?.object, broken: broken && keys.some((key) => key in broken.object) ? broken : undefined };
}

/**
 * The outermost JSON objects in a model's text, in order: bare, fenced or amid prose. Takes linear time. The whole
 * objects inside a broken one are found too, so check each result's shape.
 */
export function locateObjects(text: string): { object: JsonObject; span: Span }[] {
  const spans: Span[] = [];
  const opening = /\{\s*["}]/g;
  for (let match = opening.exec(text); match; match = opening.exec(text)) {
    opening.lastIndex = scan(text, match.index, spans);
  }
  return spans.flatMap((span) => {
    const object = parseJson(text.slice(...span));
    return isObject(object) ? { object, span } : [];
  });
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
