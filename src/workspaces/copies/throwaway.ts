import { randomBytes } from 'node:crypto';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { listDirectory } from '../../common/files.js';
import type { Hub } from '../../hub/hub.js';
import { watchOver } from '../../process/watchdog.js';
import { COPY_NAME_LENGTH, copyPaths, type PrivateCopy } from './copy.js';
import { createCopy, type CopySource } from './create.js';
import { removeCopy, removeCopyQuickly } from './remove.js';

/**
 * Lends `use` a copy, which is removed afterwards, and also if this process is killed. The user's repository never
 * learns of it.
 */
export async function withThrowawayCopy<Result>(
  hub: Hub,
  source: CopySource,
  use: (copy: PrivateCopy, warnings: string[]) => Promise<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  const paths = copyPaths(hub.settings.stateDir, 'copies', randomBytes(COPY_NAME_LENGTH / 2).toString('hex'));
  const watch = watchOver({ paths: [paths.folder] });
  try {
    const { copy, warnings } = await createCopy(hub, source, { paths, signal });
    return await use(copy, warnings);
  } finally {
    await removeCopyQuickly(paths);
    watch.release();
  }
}

/** Removes the throwaway copies from before `cutoff`. Only a power cut, or the watchdog's death, leaves any. */
export function pruneThrowawayCopies(stateDir: string, cutoff: number): void {
  for (const id of listDirectory(join(stateDir, 'copies'))) {
    const paths = copyPaths(stateDir, 'copies', id);
    if ((statSync(paths.folder, { throwIfNoEntry: false })?.mtimeMs ?? cutoff) < cutoff) removeCopy(paths);
  }
}
