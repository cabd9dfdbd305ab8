// Whoever ends a CLI must know what login it may be refreshing: its hub, the watchdog, or another hub that finds the
// first one dead. All of them have the CLI's marker, so the note lies in the private folder that is named after it.
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { writePrivateFile } from '../common/files.js';
import { asArray, asNumber, asObject, asString } from '../common/json.js';
import { readLoginFile, type StoredLogin } from './stored-login.js';
import { tempDirectoryOf } from './temp-path.js';

/** No `login` removes the note. It never throws, since a full disk must not cost a run its answer. */
export function writeLoginNote(marker: string, login: StoredLogin | undefined): void {
  try {
    if (login) writePrivateFile(noteFile(marker), JSON.stringify({ version: 1, ...login }));
    else rmSync(noteFile(marker), { force: true });
  } catch {
    // The earlier note stays, if there is one.
  }
}

/** Undefined for processes that are no CLI, or that are to be ended at once. */
export function readLoginNote(marker: string | undefined): StoredLogin | undefined {
  const note = asObject(marker === undefined ? undefined : readLoginFile(noteFile(marker)));
  if (note.version !== 1) return undefined;
  const { path, staleMs } = asObject(note.lock);
  return {
    tokens: asArray(note.tokens)
      .map(asObject)
      .map(({ file, expiryKeys, marginMs }) => ({
        file: asString(file) ?? '',
        expiryKeys: asArray(expiryKeys).flatMap((key) => asString(key) ?? []),
        marginMs: asNumber(marginMs) ?? 0,
      })),
    lock: typeof path === 'string' ? { path, staleMs: asNumber(staleMs) ?? 0 } : undefined,
    refreshingSince: asNumber(note.refreshingSince),
  };
}

/** Records that the CLI is being ended although it may be refreshing. It never throws. */
export function noteHoldRanOut(marker: string): void {
  try {
    writePrivateFile(holdFile(marker), '');
  } catch {
    // The stop goes ahead without its warning.
  }
}

export function hasHoldRunOut(marker: string): boolean {
  return existsSync(holdFile(marker));
}

function holdFile(marker: string): string {
  return join(tempDirectoryOf(marker), 'login-hold-ran-out');
}

function noteFile(marker: string): string {
  return join(tempDirectoryOf(marker), 'login.json');
}
