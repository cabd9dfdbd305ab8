// Until it has downloaded a catalogue of models, OpenCode uses one that is compiled into it, and no command prints that.
// It lies in the binary as one object literal, which is read here as data. Whatever is not plain data gives no catalogue.
import { createReadStream } from 'node:fs';
import { isObject, parseJson, type JsonObject } from '../../common/json.js';

/** Where OpenCode chooses its catalogue. The literal follows, as the operand of a `typeof`. */
const MARKER = 'OPENCODE_MODELS_PATH??';
const OPENING = /^.{0,1000}?typeof(?=\{)/s;
const CLOSING = '}>"u"?';
const CHUNK_BYTES = 4 * 1024 * 1024;
const MAX_LITERAL_BYTES = 32 * 1024 * 1024;
/** What a minifier writes otherwise than JSON: a string, a bare key, or a boolean. */
const TOKEN = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[\w$]+(?=:)|![01]/g;

export async function readBuiltInCatalogue(binary: string): Promise<JsonObject | undefined> {
  const literal = await findLiteral(binary);
  const value = literal === undefined ? undefined : parseJson(literal.replace(TOKEN, asJson));
  return isObject(value) ? value : undefined;
}

async function findLiteral(binary: string): Promise<string | undefined> {
  let kept = Buffer.alloc(0);
  for await (const chunk of createReadStream(binary, { highWaterMark: CHUNK_BYTES })) {
    kept = Buffer.concat([kept, chunk as Buffer]);
    const start = kept.indexOf(MARKER);
    kept = kept.subarray(start < 0 ? -MARKER.length : start);
    const end = kept.indexOf(CLOSING);
    if (start >= 0 && end >= 0) return kept.toString('utf8', 0, end + 1).replace(OPENING, '');
    if (kept.length > MAX_LITERAL_BYTES) break;
  }
  return undefined;
}

function asJson(token: string): string {
  if (token.startsWith('!')) return String(token === '!0');
  if (!/^["']/.test(token)) return `"${token}"`;
  const replacements: Partial<Record<string, string>> = { '\\x': '\\u00', "\\'": "'", '"': '\\"' };
  return `"${token.slice(1, -1).replace(/\\.|"/g, (piece) => replacements[piece] ?? piece)}"`;
}
