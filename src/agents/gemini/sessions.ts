import { lstatSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import {
  copyPrivateFile,
  listDirectory,
  makePrivateDirectory,
  readText,
  writePrivateFile,
} from '../../common/files.js';
import { asObject, parseJson } from '../../common/json.js';
import { removePath } from '../../process/cleanup.js';

/** The one thing that lasts from run to run. Each session has a folder of its own, so no run sees another's. */
function sessionsFolder(stateDir: string): string {
  return join(stateDir, 'gemini', 'sessions');
}

export function sessionFolder(stateDir: string, id: string): string {
  return join(sessionsFolder(stateDir), id);
}

/** The CLI can write in `folder`, so a link or a pipe there is passed over. */
export function historyFiles(folder: string): string[] {
  const files = listDirectory(folder).map((name) => join(folder, name));
  return files.filter((file) => file.endsWith('.jsonl') && lstatSync(file).isFile());
}

/** Makes the folder for the history of the session `id`, or marks it as used. */
export function openSessionFolder(stateDir: string, id: string): string {
  const folder = sessionFolder(stateDir, id);
  makePrivateDirectory(folder);
  utimesSync(folder, new Date(), new Date());
  return folder;
}

/** Copies a session that the user began by hand from the folder `chats`, unless `folder` has a history already. */
export function adoptSession(folder: string, id: string, chats: string): void {
  if (listDirectory(folder).length > 0) return;
  const names = listDirectory(chats).filter((name) => name.replace(/\.jsonl?$/, '').endsWith(`-${id.slice(0, 8)}`));
  for (const name of names) copyPrivateFile(join(chats, name), join(folder, name));
}

/**
 * When it is stopped, Gemini CLI ends its history with a record that takes the whole turn back. That turn was paid for,
 * and its edits are on disk, so the record is dropped before the session goes on.
 */
export function restoreStoppedTurn(folder: string): void {
  for (const file of historyFiles(folder)) {
    const lines = (readText(file) ?? '').trimEnd().split('\n');
    const records = lines.map((line) => asObject(parseJson(line)));
    const last = records.findLastIndex(({ $set }) => $set === undefined);
    const target = records[last]?.$rewindTo;
    if (target !== undefined && records.some(({ id, type }) => id === target && type === 'user'))
      writePrivateFile(file, `${lines.slice(0, last).join('\n')}\n`);
  }
}

/** Removes the histories that were last used before `cutoff`, except those of sessions that the hub still knows. */
export function pruneGeminiSessions(stateDir: string, cutoff: number, isKnown: (id: string) => boolean): void {
  for (const id of listDirectory(sessionsFolder(stateDir))) {
    const folder = sessionFolder(stateDir, id);
    if ((statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? cutoff) < cutoff && !isKnown(id)) removePath(folder);
  }
}
