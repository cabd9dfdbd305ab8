import { lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

/** A folder is large if it has this many folders at one depth, or this many files. */
const MIN_FOLDERS = 200;
const MIN_FILES = 400;
/** Much of a removal is waiting for the disk, so this many processes help even on few cores. */
const REMOVERS = 4;
const BATCHES = 32;
const MAX_SPLIT_DEPTH = 7;

export interface RemovalCommand {
  command: string;
  args: string[];
  input: string;
  env: { PATH: string };
}

/**
 * The command that removes a large folder to which nothing writes. Node's own removal takes twice as long as one `rm`.
 * Undefined for a small folder, and on Windows.
 */
export function largeRemoval(folder: string): RemovalCommand | undefined {
  if (process.platform === 'win32') return undefined;
  const levels = [[folder]];
  let files = 0;
  for (let level = [folder]; level.length < MIN_FOLDERS; levels.push(level)) {
    if (levels.length > MAX_SPLIT_DEPTH) return files < MIN_FILES ? undefined : removalOf([folder]);
    const listings = level.map(listFolder);
    level = listings.flatMap(({ folders }) => folders);
    for (const listing of listings) files += listing.files;
  }
  return removalOf(levels.reverse().flat());
}

function removalOf(parts: string[]): RemovalCommand {
  const perProcess = Math.ceil(parts.length / BATCHES);
  return {
    command: 'xargs',
    args: ['-0', '-P', String(REMOVERS), '-n', String(perProcess), 'rm', '-rf', '--'],
    input: parts.join('\0'),
    env: { PATH: '/usr/bin:/bin' },
  };
}

/** The folders in `folder`, and the number of its other entries. Follows no link. */
function listFolder(folder: string): { folders: string[]; files: number } {
  try {
    const entries = lstatSync(folder).isDirectory() ? readdirSync(folder, { withFileTypes: true }) : [];
    const folders = entries.flatMap((entry) => (entry.isDirectory() ? join(folder, entry.name) : []));
    return { folders, files: entries.length - folders.length };
  } catch {
    return { folders: [], files: 0 };
  }
}
