import { getNodeValue, parseTree, printParseErrorCode, type Node, type ParseError } from 'jsonc-parser';
import { isObject, type JsonObject } from './json.js';

export interface BrokenObject {
  object: JsonObject;
  /** Absent if all of it was read. */
  damage?: 'cut_off' | 'garbled';
}

/** A quote ends a string only where JSON could go on after it. The second group is empty if the text ends first. */
const STRING = /"([^"\\]*(?:(?:\\[^]|"(?![ \t]*(?:[:,}\]\r\n]|\/[/*]|$)))[^"\\]*)*)(?:(")|\\?$)/g;
const ESCAPE_OR_RAW = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})|([\\"\p{Cc}])/gu;

/** What can be read of the object with which `text` starts, though it is not valid JSON. Takes linear time. */
export function readBrokenObject(text: string): BrokenObject | undefined {
  const errors: ParseError[] = [];
  let root: Node | undefined;
  let object: unknown;
  try {
    root = parseTree(escapeStrings(text), errors, { allowTrailingComma: true });
    object = root && getNodeValue(root);
  } catch {
    // The parser recurses, so deep nesting overflows the stack.
    return undefined;
  }
  if (!root || !isObject(object)) return undefined;
  const faults = errors.map(({ error, offset }) => ({ name: printParseErrorCode(error), offset }));
  if (faults.some(({ name }) => name === 'CloseBraceExpected')) return { object, damage: 'cut_off' };
  // Prose after the object, and a forgotten comma, lose nothing.
  const end = root.offset + root.length;
  return faults.some(({ name, offset }) => offset < end && name !== 'CommaExpected')
    ? { object, damage: 'garbled' }
    : { object };
}

/**
 * jsonc-parser ends a string at a raw newline or quote, and drops an unknown escape such as `\d`, so these are escaped
 * first. A string that is cut off is dropped, since half a path or command means something else.
 */
function escapeStrings(text: string): string {
  const escape = (found: string, raw?: string): string => (raw ? JSON.stringify(raw).slice(1, -1) : found);
  return text.replace(STRING, (_, body: string, end?: string) =>
    end ? `"${body.replace(ESCAPE_OR_RAW, escape)}"` : '',
  );
}
