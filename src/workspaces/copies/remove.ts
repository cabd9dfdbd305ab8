import { readdirSync, type Dirent } from 'node:fs';
import { rmdir, unlink } from 'node:fs/promises';
import { basename, join, sep } from 'node:path';
import { readText, writePrivateFile } from '../../common/files.js';
import { removePath } from '../../process/cleanup.js';
import { isRealFolder } from './copy-files.js';
import type { CopyPaths } from './copy.js';
import { drainInLanes } from './lanes.js';

/** Names the copy's registration in the user's repository. */
const REGISTRATION_FILE = 'registration';

/** Call before git makes the registration, so that it can be removed even if the copy is only half made. */
export function noteRegistration({ folder }: CopyPaths, registration: string): void {
  writePrivateFile(join(folder, REGISTRATION_FILE), registration);
}

/** All of a copy on the disk, with its own registration and no other. The folder is last, as it names the registration. */
export function pathsToRemove({ folder, tree }: CopyPaths): string[] {
  const registration = readText(join(folder, REGISTRATION_FILE));
  return registration !== undefined && basename(registration) === basename(tree) ? [registration, folder] : [folder];
}

export function removeCopy(paths: CopyPaths): void {
  pathsToRemove(paths).forEach(removePath);
}

/** `removeCopy` without blocking this process: many files can take seconds. It never throws. */
export async function removeCopyInLanes(paths: CopyPaths): Promise<void> {
  const pending = isRealFolder(paths.folder, basename(paths.tree)) ? [paths.tree] : [];
  const byDepth: string[][] = [];
  const ignore = (): void => undefined;
  await drainInLanes(pending, async (folder) => {
    (byDepth[folder.split(sep).length] ??= []).push(folder);
    for (const entry of entriesOf(folder)) {
      if (entry.isDirectory()) pending.push(join(folder, entry.name));
      else await unlink(join(folder, entry.name)).catch(ignore);
    }
  });
  for (const folders of byDepth.filter(Boolean).reverse())
    await drainInLanes(folders, (folder) => rmdir(folder).catch(ignore));
  // This also takes what needed more than an unlink, such as the files of a read-only folder.
  removeCopy(paths);
}

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}
