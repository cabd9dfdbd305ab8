import { userInfo } from 'node:os';
import { createRedactor } from '../../src/policy/redact.js';

export interface Problem {
  rule: string;
  /** Says where, and never repeats the offending text. */
  message: string;
}

type Leak = [rule: string, what: string, found: (text: string) => boolean];

/** A slash that starts a word (not one in a URL, a relative path or a comment), `~/`, a drive, a share or a file URL. */
const ABSOLUTE_PATH = /(?<![\w./<)\]}-])\/[\p{L}\d_.~-]|~[\\/]|\b[a-z]:[\\/]|\\\\[\w.$-]+\\|\bfile:\//iu;
const AUTH_HEADER = /\b(?:authorization|x-api-key|x-auth-token|cookie)["']?\s*[:=]|\bbearer\s+[\w.~+/=-]{16}/i;
const SESSION_ID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|\bses_\w{8}|\b(?:session|thread)[ _-]?id/i;
/** Account names that are also words of the demo. They identify nobody, and must not fail its audit. */
const ORDINARY_NAMES = /^(?:.{0,2}|user|node|test|demo|codex|opencode|agent|client|hub|api|sql)$/i;

/** Looks through every string of a JSON value for what must not be published. */
export function findLeaks(value: unknown, username = localUsername()): Problem[] {
  const redact = createRedactor(process.env);
  const leaks: Leak[] = [
    ['no_absolute_paths', 'an absolute path', (text) => ABSOLUTE_PATH.test(text)],
    ['no_username', 'the local username', (text) => !ORDINARY_NAMES.test(username) && hasWord(text, username)],
    ['no_credentials', 'a credential-shaped value', (text) => redact(text) !== text],
    ['no_auth_headers', 'an authentication header', (text) => AUTH_HEADER.test(text)],
    ['no_session_ids', 'a session or thread id', (text) => SESSION_ID.test(text)],
    ['no_raw_output', 'the word "stderr" or "prompt"', (text) => /\b(?:stderr|prompt)\b/i.test(text)],
  ];
  return stringsIn(value, []).flatMap(([path, text]) =>
    leaks.filter(([, , found]) => found(text)).map(([rule, what]) => ({ rule, message: `${path} holds ${what}.` })),
  );
}

function stringsIn(value: unknown, path: string[]): [path: string, text: string][] {
  if (typeof value === 'string') return [[path.join('.'), value]];
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, item]) => stringsIn(item, [...path, key]));
}

function hasWord(text: string, word: string): boolean {
  const spaced = (words: string): string => ` ${words.toLowerCase().replace(/[^\p{L}\d]+/gu, ' ')} `;
  return spaced(text).includes(spaced(word));
}

function localUsername(): string {
  try {
    return userInfo().username;
  } catch {
    // A container can run under an id that has no account.
    return '';
  }
}
