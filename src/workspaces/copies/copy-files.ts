import {
  constants,
  copyFileSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  utimesSync,
  type Dirent,
  type Stats,
} from 'node:fs';
import { join, posix } from 'node:path';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { isUnreadable } from '../../common/files.js';
import { asObject } from '../../common/json.js';
import { parentsOf } from '../../git/paths.js';
import { copyLink } from './copy-link.js';

/** Without EXCL, Node truncates the new file, and ext4 then writes it to the disk at once. */
const NEW_CLONE = constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE;
const ENTRIES_BETWEEN_PAUSES = 200;
/** Python takes a compiled module for outdated unless its source has the time that it noted. */
const INSTALLED_MODULE = /\/site-packages\/.*\.py$/;

interface CopyFilesOptions {
  signal?: AbortSignal;
  /** Whether to leave out a file, or a folder with all that it holds. */
  skips?: (path: string) => boolean;
  /** Leaves a link's text as it is. Otherwise a link into `from` leads to the same place in `to`. */
  keepsLinkTargets?: boolean;
}

export interface Copied {
  /** Files and links. */
  files: string[];
  /** The links that led into `from` from outside, as an absolute one does. */
  tiedLinks: string[];
  /** The files and folders that were skipped because this user may not read them. */
  unreadable: string[];
}

interface Entry {
  path: string;
  /** Absent unless its folder was listed, and so is known to be real on both sides. */
  kind?: Dirent;
}

/**
 * Copies `paths` from one root to another, byte for byte and with their modes. A directory is copied whole, less any
 * `.git`. Nothing is shared with the originals, and nothing that `to` already holds is replaced.
 */
export async function copyFiles(
  from: string,
  to: string,
  paths: readonly string[],
  { signal, skips, keepsLinkTargets }: CopyFilesOptions,
): Promise<Copied> {
  const copied: Copied = { files: [], tiedLinks: [], unreadable: [] };
  const pending = [...new Set(paths)].map((path): Entry => ({ path: path.replace(/\/$/, '') }));
  const parents = new Map<string, boolean>();
  // A tracked file's folder may have been replaced by a link or a file since.
  const lookUp = (path: string): Stats | undefined => {
    const parent = posix.dirname(path);
    const isReady = parents.get(parent) ?? (isRealFolder(from, parent) && makeRealFolder(to, parent));
    parents.set(parent, isReady);
    return isReady ? lstatSync(join(from, path)) : undefined;
  };

  const copyEntry = ({ path, kind: listed }: Entry): void => {
    const kind = listed ?? lookUp(path);
    const [source, target] = [`${from}/${path}`, `${to}/${path}`];
    if (kind?.isFile()) {
      copyFileSync(source, target, NEW_CLONE);
      if (INSTALLED_MODULE.test(path)) copyTimes(source, target);
      copied.files.push(path);
    } else if (kind?.isSymbolicLink()) {
      if (copyLink(from, to, path, keepsLinkTargets)) copied.tiedLinks.push(path);
      copied.files.push(path);
    } else if (kind?.isDirectory()) {
      const entries = readdirSync(source, { withFileTypes: true }).filter(({ name }) => name !== '.git');
      if (makeFolder(target)) for (const entry of entries) pending.push({ path: `${path}/${entry.name}`, kind: entry });
    }
  };

  // Handing each small file to Node's threads would take twice as long as copying it here.
  for (let count = 1, entry = pending.pop(); entry; count++, entry = pending.pop()) {
    if (count % ENTRIES_BETWEEN_PAUSES === 0) await yieldToEventLoop(undefined, { signal });
    try {
      if (!skips?.(entry.path)) copyEntry(entry);
    } catch (error) {
      const source = join(from, entry.path);
      if (isUnreadable(source)) copied.unreadable.push(entry.path);
      else if (asObject(error).code !== 'EEXIST' && lstatSync(source, { throwIfNoEntry: false })) throw error;
    }
  }
  return copied;
}

/** Makes `folder` below `root`. False if a file or a link is in the way: a link from a commit can lead anywhere. */
export function makeRealFolder(root: string, folder: string): boolean {
  return [...parentsOf(folder), folder].every((path) => makeFolder(join(root, path)));
}

/** Whether no file or link lies on the way. It compares no paths, because git may spell a name otherwise than the disk. */
export function isRealFolder(root: string, folder: string): boolean {
  return [...parentsOf(folder), folder].every((path) =>
    lstatSync(join(root, path), { throwIfNoEntry: false })?.isDirectory(),
  );
}

function makeFolder(path: string): boolean {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats) mkdirSync(path);
  return stats?.isDirectory() ?? true;
}

function copyTimes(source: string, target: string): void {
  const { atimeMs, mtimeMs } = lstatSync(source);
  utimesSync(target, atimeMs / 1000, mtimeMs / 1000);
}
