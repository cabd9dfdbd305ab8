// A refresh token works once. A CLI that is ended between sending it and saving its successor leaves the user logged
// out. This file tells when that may be so, from plain data that the watchdog and other hubs can be given too.
import { statSync, type Stats } from 'node:fs';
import { readJson } from '../common/files.js';
import { asNumber, asObject, parseJson } from '../common/json.js';

/** A time below this is in seconds. */
const MIN_MILLISECONDS = 1e11;

/** Where to read when a token expires. It never holds the token. */
export interface StoredToken {
  file: string;
  /** The keys that lead to the expiry: a time, a date, or a JWT. */
  expiryKeys: string[];
  /** How long before that the CLI refreshes it. */
  marginMs: number;
}

/** What one process of a CLI may refresh, and how that shows. */
export interface StoredLogin {
  tokens: StoredToken[];
  /** Exists during a refresh. One that is older than `staleMs` was left by a process that died. */
  lock?: { path: string; staleMs: number };
  /** Set when the process is known to have begun a refresh. */
  refreshingSince?: number;
}

/** Whether a process that uses `login` may hold a new token that it has not saved yet. */
export function mayBeRefreshing({ tokens, lock, refreshingSince }: StoredLogin): boolean {
  if (lock && Math.abs(Date.now() - modifiedAt(lock.path)) < lock.staleMs) return true;
  if (refreshingSince !== undefined && !tokens.some(({ file }) => modifiedAt(file) > refreshingSince)) return true;
  return tokens.some((token) => isDue(token));
}

/** Whether the CLI would refresh `token` before using it, now or `withinMs`. A file that is half written counts too. */
export function isDue(token: StoredToken, withinMs = 0): boolean {
  const content = readLoginFile(token.file);
  if (content === undefined) return statOf(token.file)?.isFile() === true;
  return (expiryIn(content, token) ?? Infinity) - token.marginMs <= Date.now() + withinMs;
}

/** Undefined for a token that is missing or never expires. */
export function expiryOf(token: StoredToken): number | undefined {
  return expiryIn(readLoginFile(token.file), token);
}

/** Reads regular files only, since a named pipe would block. */
export function readLoginFile(file: string): unknown {
  return statOf(file)?.isFile() ? readJson(file) : undefined;
}

function expiryIn(content: unknown, { expiryKeys }: StoredToken): number | undefined {
  const value = expiryKeys.reduce((parent, key) => asObject(parent)[key], content);
  const time = typeof value === 'string' ? (asNumber(jwtPayload(value).exp) ?? dateOf(value)) : asNumber(value);
  if (time === undefined || time <= 0) return undefined;
  return time < MIN_MILLISECONDS ? time * 1000 : time;
}

function jwtPayload(jwt: string): { exp?: unknown } {
  return asObject(parseJson(Buffer.from(jwt.split('.')[1] ?? '', 'base64url').toString()));
}

function dateOf(text: string): number | undefined {
  return /^\d{4}-\d\d-\d\dT/.test(text) ? asNumber(Date.parse(text)) : undefined;
}

function modifiedAt(path: string): number {
  return statOf(path)?.mtimeMs ?? -Infinity;
}

function statOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}
