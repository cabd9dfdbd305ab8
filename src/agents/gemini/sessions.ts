import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { copyPrivateFile, listDirectory, readText, writePrivateFile } from '../../common/files.js';
import { asObject, parseJson } from '../../common/json.js';

/** The CLI can write in `folder`, so a link or a pipe there is passed over. */
export function historyFiles(folder: string): string[] {
  const files = listDirectory(folder).map((name) => join(folder, name));
  return files.filter((file) => file.endsWith('.jsonl') && lstatSync(file).isFile());
}

/** Copies a session that the user began by hand from the folder `chats`, unless `folder` has a history already. */
export function copyUserSession(folder: string, id: string, chats: string): void {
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
