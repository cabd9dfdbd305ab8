import { randomBytes } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { parseJson } from './json.js';

export function makePrivateDirectory(directory: string): void {
  mkdirSync(directory, { recursive: true, mode: 0o700 });
}

/** Atomic, and readable by the user alone. Without `flush` it does not wait for the disk: readers tolerate a damaged file. */
export function writePrivateFile(file: string, content: string | Buffer, { flush = false } = {}): void {
  makePrivateDirectory(dirname(file));
  replaceFile(file, (draft) => writeFileSync(draft, content, { mode: 0o600, flag: 'wx', flush }));
}

/** Has `write` make the new file under another name, and renames it. write-file-atomic takes a short write for success. */
export function replaceFile(file: string, write: (draft: string) => void): void {
  const draft = `${file}.${randomBytes(6).toString('hex')}`;
  try {
    write(draft);
    renameSync(draft, file);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}

/** The file's text without a byte order mark, or undefined if it cannot be read. */
export function readText(file: string): string | undefined {
  try {
    return new TextDecoder().decode(readFileSync(file));
  } catch {
    return undefined;
  }
}

export function readJson(file: string): unknown {
  return parseJson(readText(file) ?? '');
}

export function listDirectory(directory: string): string[] {
  try {
    return readdirSync(directory);
  } catch {
    return [];
  }
}
