// A CLI that runs from a home folder of the hub's own gets a copy of the user's login, and what it saves there must get
// back to the user's file. The hub sees to that, or whoever cleans up after it, so the list lies beside the login note.
import { createHash } from 'node:crypto';
import { lstatSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { applyEdits, modify, parse, type ParseError } from 'jsonc-parser';
import { writePrivateFile } from '../common/files.js';
import { asArray, asObject, isObject, parseJson } from '../common/json.js';
import { realPath } from '../common/paths.js';
import { readLoginFile } from './stored-login.js';
import { tempDirectoryOf } from './temp-path.js';

const MAX_LOGIN_BYTES = 1024 * 1024;

export interface LoginCopy {
  /** The user's own. */
  file: string;
  copy: string;
  /** For a JSON object: the fields that a refresh changes, and the only ones that go back. */
  fields?: string[];
  /** The copy holds nothing but `fields`, and the rest of the user's file may change meanwhile. */
  isPartial?: boolean;
}

/** A copy, with the digests that the two files had when they were last in step. */
interface TrackedCopy extends LoginCopy {
  fileDigest: string;
  copyDigest: string;
}

/** Makes the copies for the process that carries `marker`. A login that does not exist gets none. */
export function copyLogins(marker: string, copies: readonly LoginCopy[]): void {
  const tracked = copies.flatMap((each): TrackedCopy[] => {
    const content = loginIn(readSmallFile(each.file, statSync), each);
    if (content === undefined) return [];
    writePrivateFile(each.copy, content);
    return [{ ...each, fileDigest: digestOf(content), copyDigest: digestOf(content) }];
  });
  if (tracked.length > 0) writeList(marker, tracked);
}

/** Saves each copy that has changed to the user's file. It never throws, and is false if one could not be saved. */
export function saveLoginCopies(marker: string | undefined): boolean {
  if (marker === undefined) return true;
  const list = asObject(readLoginFile(listFile(marker)));
  const before = list.version === 1 ? (asArray(list.copies) as TrackedCopy[]) : [];
  try {
    const after = before.map(saveCopy);
    if (after.some((each, index) => each !== before[index])) writeList(marker, after);
    return true;
  } catch {
    return false;
  }
}

/** If the user's file has changed or gone since the copy was made, that is a newer login or a logout, and it stays. */
function saveCopy(tracked: TrackedCopy): TrackedCopy {
  // The CLI can write in the copy's folder, so a link there is not followed.
  const copy = loginIn(readSmallFile(tracked.copy, lstatSync), tracked);
  if (!copy || digestOf(copy) === tracked.copyDigest) return tracked;
  const file = realPath(tracked.file);
  const current = file === undefined ? undefined : readSmallFile(file, statSync);
  const digestOfLogin = (text: string): string => digestOf(loginIn(text, tracked) ?? '');
  if (file === undefined || current === undefined || digestOfLogin(current) !== tracked.fileDigest) return tracked;
  const content = tracked.fields ? withFields(current, copy, tracked.fields) : copy;
  if (content === undefined) return tracked;
  writePrivateFile(file, content, { flush: true });
  return { ...tracked, fileDigest: digestOfLogin(content), copyDigest: digestOf(copy) };
}

/** The part of a file's text that a copy holds. Undefined if a part is wanted and the file is half written. */
function loginIn(text: string | undefined, { fields = [], isPartial }: LoginCopy): string | undefined {
  if (text === undefined || !isPartial) return text;
  const errors: ParseError[] = [];
  const whole = asObject(parse(text, errors, { allowTrailingComma: true }));
  return errors.length > 0 ? undefined : JSON.stringify(Object.fromEntries(fields.map((name) => [name, whole[name]])));
}

/** Undefined for a copy that is half written. The user's file keeps its comments. */
function withFields(current: string, copy: string, fields: string[]): string | undefined {
  const saved = parseJson(copy);
  if (!isObject(saved)) return undefined;
  const taken = Object.entries(saved).filter(([name]) => fields.includes(name));
  const options = { formattingOptions: { insertSpaces: true, tabSize: 2 } };
  return taken.reduce((text, [name, value]) => applyEdits(text, modify(text, [name], value, options)), current);
}

function readSmallFile(file: string, stat: typeof statSync): string | undefined {
  try {
    const stats = stat(file);
    return stats.isFile() && stats.size <= MAX_LOGIN_BYTES ? new TextDecoder().decode(readFileSync(file)) : undefined;
  } catch {
    return undefined;
  }
}

function digestOf(content: string): string {
  return createHash('sha256').update(content).digest('hex');
}

function writeList(marker: string, copies: TrackedCopy[]): void {
  writePrivateFile(listFile(marker), JSON.stringify({ version: 1, copies }));
}

function listFile(marker: string): string {
  return join(tempDirectoryOf(marker), 'login-copies.json');
}
