import { asObject, parseJson } from '../../common/json.js';

const MAX_MEMBER_BYTES = 1024;
/** An escape counts as one token, unless the piece ends after its backslash. */
const TOKEN = /\\[^]?|["{}[\],]/g;

/** Finds the top-level `id` of a JSON object that is too large or too broken to parse, in constant memory. */
export class IdScanner {
  /** The start of the top-level member that is being read, with a character for each byte. */
  #member = '';
  #depth = 0;
  #inString = false;
  #openEscape = '';
  #id: unknown;

  add(bytes: Buffer): void {
    const text = this.#openEscape + bytes.toString('latin1');
    let start = 0;
    this.#openEscape = '';
    for (const { 0: token, index } of text.matchAll(TOKEN)) {
      if (token === '\\') this.#openEscape = token;
      if (!this.#endsMember(token)) continue;
      this.#keep(text.slice(start, index));
      this.#readMember();
      start = index + 1;
    }
    this.#keep(text.slice(start, text.length - this.#openEscape.length));
  }

  /** Call at the end of the text, which may have been cut off after the id. */
  finish(): unknown {
    this.#readMember();
    return this.#id;
  }

  #endsMember(token: string): boolean {
    if (token === '"') this.#inString = !this.#inString;
    if (this.#inString) return false;
    if (token === '{' || token === '[') return ++this.#depth === 1;
    if (token === '}' || token === ']') return --this.#depth === 0;
    return token === ',' && this.#depth === 1;
  }

  #keep(text: string): void {
    this.#member += text.slice(0, MAX_MEMBER_BYTES - this.#member.length);
  }

  #readMember(): void {
    if (this.#id === undefined && this.#member.trimStart().startsWith('"id"')) {
      this.#id = asObject(parseJson(`{${Buffer.from(this.#member, 'latin1').toString()}}`)).id;
    }
    this.#member = '';
  }
}
