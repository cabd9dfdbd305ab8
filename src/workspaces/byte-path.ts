import { lstatSync, readdirSync, type BigIntStats } from 'node:fs';
import { sep } from 'node:path';
import { parentsOf } from '../git/paths.js';

/** A relative path with forward slashes and one character for each byte, because a file's name need not be UTF-8. */
export type BytePath = string;

export function toBytePath(path: string): BytePath {
  return Buffer.from(path).toString('latin1');
}

export function displayPath(path: BytePath): string {
  return Buffer.from(path, 'latin1').toString();
}

/** The form that `node:fs` takes. */
export function absolutePath(directory: string, path: BytePath): Buffer {
  return Buffer.concat([Buffer.from(directory + sep), Buffer.from(path, 'latin1')]);
}

export function childrenOf(directory: string, folder: BytePath): BytePath[] {
  return readdirSync(absolutePath(directory, folder), 'latin1').map((name) => `${folder}/${name}`);
}

/** The outermost parent of `path` that is missing or is not a real folder, such as a symlink. */
export function firstNonFolder(directory: string, path: BytePath): BytePath | undefined {
  return parentsOf(path).find((parent) => !lstatEntry(directory, parent)?.isDirectory());
}

/** Undefined for a path that does not exist, or that could only be reached through a symlink. */
export function lstatBelow(directory: string, path: BytePath): BigIntStats | undefined {
  return firstNonFolder(directory, path) === undefined ? lstatEntry(directory, path) : undefined;
}

function lstatEntry(directory: string, path: BytePath): BigIntStats | undefined {
  return lstatSync(absolutePath(directory, path), { bigint: true, throwIfNoEntry: false });
}
