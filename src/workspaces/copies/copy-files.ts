import { constants, copyFileSync, lstatSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { listDirectory } from '../../common/files.js';
import { parentsOf } from '../../git/paths.js';
import { copyLink } from './copy-link.js';

const ENTRIES_BETWEEN_PAUSES = 200;

interface CopyFilesOptions {
  signal?: AbortSignal;
  /** Whether to leave out a file, or a folder with all that it holds. */
  skips?: (path: string) => boolean;
  /** Leaves an absolute link into `from` as it is. Otherwise it leads to the same place in `to`. */
  keepsLinkTargets?: boolean;
}

/**
 * Copies `paths` from one root to another, byte for byte and with their modes, and returns the files and links
 * that it copied. A directory is copied whole, less any `.git`. Nothing is shared with the originals.
 */
export async function copyFiles(
  from: string,
  to: string,
  paths: readonly string[],
  { signal, skips, keepsLinkTargets }: CopyFilesOptions,
): Promise<string[]> {
  const copied: string[] = [];
  const parents = new Map<string, boolean>();
  // A tracked file's folder may have been replaced by a link or a file since.
  const prepareParent = (parent: string): boolean => {
    const isReady = parents.get(parent) ?? (isRealFolder(from, parent) && makeRealFolder(to, parent));
    parents.set(parent, isReady);
    return isReady;
  };

  const pending = [...new Set(paths)];
  for (let count = 1, path = pending.pop(); path !== undefined; count++, path = pending.pop()) {
    if (count % ENTRIES_BETWEEN_PAUSES === 0) await yieldToEventLoop(undefined, { signal });
    if (skips?.(path)) continue;
    const source = join(from, path);
    const stats = prepareParent(dirname(path)) ? lstatSync(source, { throwIfNoEntry: false }) : undefined;
    if (!stats) continue;
    if (stats.isDirectory()) {
      const folder = path.replace(/\/$/, '');
      // An empty folder is copied too.
      prepareParent(folder);
      for (const name of listDirectory(source)) if (name !== '.git') pending.push(`${folder}/${name}`);
    } else if (stats.isSymbolicLink() || stats.isFile()) {
      if (lstatSync(join(to, path), { throwIfNoEntry: false })) continue;
      if (stats.isFile()) copyFileSync(source, join(to, path), constants.COPYFILE_FICLONE);
      else copyLink(from, to, path, keepsLinkTargets);
      copied.push(path);
    }
  }
  return copied;
}

/** Makes `folder` below `root`. False if a file or a link is in the way: a link from a commit can lead anywhere. */
export function makeRealFolder(root: string, folder: string): boolean {
  return [...parentsOf(folder), folder].every((path) => {
    const stats = lstatSync(join(root, path), { throwIfNoEntry: false });
    if (!stats) mkdirSync(join(root, path));
    return stats?.isDirectory() ?? true;
  });
}

/** It compares no paths, because git may spell a folder in another case or Unicode form than the disk does. */
function isRealFolder(root: string, folder: string): boolean {
  return [...parentsOf(folder), folder].every((path) =>
    lstatSync(join(root, path), { throwIfNoEntry: false })?.isDirectory(),
  );
}
