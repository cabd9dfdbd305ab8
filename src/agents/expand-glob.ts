import { lstatSync } from 'node:fs';
import { join, parse, resolve } from 'node:path';
import { listDirectory } from '../common/files.js';
import { matchesWildcard } from './wildcard.js';

const MAX_LISTED_FOLDERS = 2000;
const MAX_MATCHES = 2000;
const MAX_GLOB_PARTS = 64;
const UNSEARCHED = ['.git', 'node_modules'];

/**
 * What `glob` names from `folder`, with `*`, `?` and `**`, of which the last follows no link. The search is bounded, and
 * calls `onLimit` if a bound cuts it short.
 */
export function expandGlob(folder: string, glob: string, onLimit?: () => void): string[] {
  const listings = new Map<string, string[]>();
  const namesIn = (path: string): string[] => {
    if (!listings.has(path) && listings.size < MAX_LISTED_FOLDERS) listings.set(path, listDirectory(path).sort());
    if (!listings.has(path)) onLimit?.();
    return listings.get(path) ?? [];
  };
  const withSubfolders = (paths: string[]): string[] => {
    // A set's iterator also visits what is added on the way.
    const found = new Set(paths);
    for (const path of found) {
      const names = namesIn(path).filter((name) => !UNSEARCHED.includes(name) && isFolderItself(join(path, name)));
      for (const name of names) found.add(join(path, name));
    }
    return [...found];
  };
  const step = (path: string, part: string): string[] => {
    if (!/[*?]/.test(part)) return [resolve(path, part)];
    return namesIn(path).flatMap((name) => (matchesWildcard(part, name) ? join(path, name) : []));
  };
  const { root } = parse(glob);
  const parts = glob.slice(root.length).split(/[\\/]/);
  if (parts.length > MAX_GLOB_PARTS) {
    onLimit?.();
    return [];
  }
  let paths = [resolve(folder, root)];
  for (const part of parts) {
    const found = part === '**' ? withSubfolders(paths) : [...new Set(paths.flatMap((path) => step(path, part)))];
    if (found.length > MAX_MATCHES) onLimit?.();
    paths = found.slice(0, MAX_MATCHES);
  }
  return paths;
}

/** False for a link to a folder. */
function isFolderItself(path: string): boolean {
  try {
    return lstatSync(path).isDirectory();
  } catch {
    return false;
  }
}
