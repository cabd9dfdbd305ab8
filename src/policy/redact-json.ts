import { isObject, parseJson } from '../common/json.js';
import { describesField, SECRET_NAME } from './assigned-secrets.js';
import { isMadeOfWords } from './ordinary-text.js';
import { redactPrivateKeys } from './private-keys.js';
import { REDACTED } from './redaction-notice.js';

/** Keeps the number of lines, and the shape of a JSON document. */
export type Redact = (text: string) => string;

/** A shorter value, such as a placeholder key, is too likely to be an ordinary word. */
export const MIN_SECRET_LENGTH = 8;
const MAX_DEPTH = 64;

const PATH_FIELD = /^(?:cwd|worktree|changedFiles)$/;
/** Fields that a model fills, and not always with a path: a tool's target can be a command, a URL or a pattern. */
const USUALLY_PATH_FIELD = /^(?:file|paths?|target|file_?path|files_touched)$/i;
const HEADER_FIELD = /(?:authorization|cookie)$/i;

/** A copy of a JSON value with every string redacted, also by the name of the field that holds it. Paths stay. */
export function redactDeep<Value>(redact: Redact, value: Value): Value {
  const visit = (item: unknown, depth: number, key: string, isElement = false): unknown => {
    if (typeof item === 'string') {
      if (isPathField(key, item)) return item;
      const named = !isElement && SECRET_NAME.test(key) && item.length >= MIN_SECRET_LENGTH && !describesField(item);
      return named ? REDACTED : redact(item);
    }
    if (typeof item !== 'object' || item === null) return item;
    if (depth >= MAX_DEPTH) return '[nested too deeply]';
    if (!isObject(item)) return (item as unknown[]).map((element) => visit(element, depth + 1, key, true));
    return Object.fromEntries(Object.entries(item).map(([name, field]) => [name, visit(field, depth + 1, name)]));
  };
  return visit(value, 0, '') as Value;
}

/** Redacts a text in which JSON documents, bare or fenced, are taken string by string, so that each keeps its shape. */
export function redactAroundJson(text: string, redactPlain: Redact): string {
  const redact = (inner: string): string => redactAroundJson(inner, redactPlain);
  if (isJsonDocument(text)) return redactDocument(text, redact, redactPlain);
  const parts: string[] = [];
  let copied = 0;
  let opened = 0;
  for (const fence of text.includes('```') ? text.matchAll(/^[ \t]{0,12}```.*/gm) : []) {
    const block = text.slice(opened, fence.index);
    if (isJsonDocument(block)) {
      parts.push(redactPlain(text.slice(copied, opened)), redactDocument(block, redact, redactPlain));
      copied = fence.index;
    }
    opened = fence.index + fence[0].length;
  }
  return parts.join('') + redactPlain(text.slice(copied));
}

function isJsonDocument(text: string): boolean {
  return /^\s*[[{]/.test(text) && parseJson(text.trim()) !== undefined;
}

/** Only the tokens that hold a secret are written anew, so the layout stays too. */
function redactDocument(document: string, redact: Redact, redactPlain: Redact): string {
  // An escape can hide a secret from the rules.
  if (!document.includes('\\') && redactPlain(document) === document) return document;
  // The lines of a key can be strings of their own, as in a notebook.
  const text = redactPrivateKeys(document);
  const parts: string[] = [];
  let copied = 0;
  let previous = { value: '', end: 0 };
  let listKey = '';
  const starts = /"|-?\d[\d.eE+-]*/g;
  for (let start = starts.exec(text); start; start = starts.exec(text)) {
    const isString = start[0] === '"';
    if (isString) starts.lastIndex = endOfString(text, start.index);
    const value = isString ? String(parseJson(text.slice(start.index, starts.lastIndex))) : start[0];
    const gap = text.slice(previous.end, start.index).replace(/\s/g, '');
    const key = gap === ':' ? previous.value : '';
    if (gap !== ',') listKey = gap === ':[' ? previous.value : '';
    previous = { value, end: starts.lastIndex };
    if (isPathField(key || listKey, value)) continue;
    const redacted = isString ? redactField(key, value, redact, redactPlain) : redactPlain(value);
    if (redacted === value) continue;
    parts.push(text.slice(copied, start.index), isString ? JSON.stringify(redacted) : '0');
    copied = starts.lastIndex;
  }
  return parts.join('') + text.slice(copied);
}

function endOfString(text: string, start: number): number {
  let index = start + 1;
  while (index < text.length && text[index] !== '"') index += text[index] === '\\' ? 2 : 1;
  return index + 1;
}

function redactField(key: string, value: string, redact: Redact, redactPlain: Redact): string {
  const redacted = redact(value);
  if (!SECRET_NAME.test(key) && !HEADER_FIELD.test(key)) return redacted;
  const lead = `${redactPlain(key)}": "`;
  const named = redactPlain(lead + redacted);
  return named.startsWith(lead) ? named.slice(lead.length) : redacted;
}

function isPathField(key: string, value: string): boolean {
  if (!PATH_FIELD.test(key) && !USUALLY_PATH_FIELD.test(key)) return false;
  if (/\n|:\/\//.test(value)) return false;
  if (PATH_FIELD.test(key)) return true;
  const isBase64 = /^[A-Za-z\d+/=]+$/.test(value) && !isMadeOfWords(value);
  return !isBase64 && !/[\s"'?]|^[^/\\=]*=/.test(value) && /[/\\]|\.\w{1,8}$/.test(value);
}
