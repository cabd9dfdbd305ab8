import { basename, join } from 'node:path';
import { readText, writePrivateFile } from '../../common/files.js';
import { removePath } from '../../process/cleanup.js';
import { largeRemoval } from '../../process/large-removal.js';
import { probe } from '../../process/probe.js';
import type { CopyPaths } from './copy.js';

const REMOVAL_TIMEOUT_MS = 600_000;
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

/** `removeCopy` without blocking this process, which many files would do for seconds. It never throws. */
export async function removeCopyQuickly(paths: CopyPaths): Promise<void> {
  const large = largeRemoval(paths.tree);
  if (large) await probe(large.command, large.args, { ...large, timeoutMs: REMOVAL_TIMEOUT_MS }).catch(() => undefined);
  removeCopy(paths);
}
