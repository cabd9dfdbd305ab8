import { randomBytes } from 'node:crypto';
import {
  accessSync,
  chmodSync,
  constants,
  copyFileSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { asObject, parseJson } from './json.js';

/** How a rename fails on Windows, and on its shares, while a reader or a virus scanner has either file open. */
const HELD_OPEN = ['EPERM', 'EACCES', 'EBUSY'];
const RENAME_WAIT_MS = 1000;
const MAX_RENAME_PAUSE_MS = 50;

interface WriteOptions {
  flush?: boolean;
  /** How long to block for a file that another program holds open. */
  waitMs?: number;
}

export function makePrivateDirectory(directory: string): void {
  mkdirSync(directory, { recursive: true, mode: 0o700 });
}

/** Atomic, and readable by the user alone. Without `flush` it does not wait for the disk: readers tolerate a damaged file. */
export function writePrivateFile(
  file: string,
  content: string | Buffer,
  { flush = false, waitMs }: WriteOptions = {},
): void {
  makePrivateDirectory(dirname(file));
  replaceFile(file, (draft) => writeFileSync(draft, content, { mode: 0o600, flag: 'wx', flush }), waitMs);
}

/** As `writePrivateFile`, with the content of another private file. */
export function copyPrivateFile(source: string, file: string): void {
  makePrivateDirectory(dirname(file));
  replaceFile(file, (draft) => {
    copyFileSync(source, draft, constants.COPYFILE_FICLONE);
    chmodSync(draft, 0o600);
  });
}

/** Has `write` make the new file under another name, and renames it. write-file-atomic takes a short write for success. */
export function replaceFile(file: string, write: (draft: string) => void, waitMs?: number): void {
  const draft = `${file}.${randomBytes(6).toString('hex')}`;
  try {
    write(draft);
    renameWhenFree(draft, file, waitMs);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}

/** Renames, and tries again for up to `waitMs` while another program holds one of the files open. */
function renameWhenFree(from: string, to: string, waitMs: number = RENAME_WAIT_MS): void {
  const giveUpAt = performance.now() + waitMs;
  for (let pauseMs = 1; ; pauseMs = Math.min(pauseMs * 2, MAX_RENAME_PAUSE_MS)) {
    try {
      return renameSync(from, to);
    } catch (error) {
      if (!HELD_OPEN.includes(String(asObject(error).code)) || performance.now() >= giveUpAt) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pauseMs);
    }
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

/** Changes whenever the file is written or replaced. Empty if there is none to be seen. */
export function fileStamp(file: string): string {
  try {
    const { ino, size, mtimeNs, ctimeNs } = statSync(file, { bigint: true });
    return [ino, size, mtimeNs, ctimeNs].join();
  } catch {
    return '';
  }
}

/** Follows links. False if nothing is at `path`. */
export function isFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() === true;
}

/** Whether something is at `path` that this user may not read. */
export function isUnreadable(path: string | Buffer): boolean {
  try {
    const stats = lstatSync(path);
    if (!stats.isSymbolicLink()) accessSync(path, constants.R_OK | (stats.isDirectory() ? constants.X_OK : 0));
    return false;
  } catch (error) {
    return ['EACCES', 'EPERM'].includes(String(asObject(error).code));
  }
}
