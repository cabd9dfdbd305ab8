import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { listDirectory } from './files.js';

export const DAY_MS = 86_400_000;

/** Removes the files of `directory` that were last written more than `days` ago. */
export function removeOldFiles(directory: string, days: number): void {
  for (const name of listDirectory(directory)) {
    const file = join(directory, name);
    const stats = statSync(file, { throwIfNoEntry: false });
    if (stats?.isFile() && Date.now() - stats.mtimeMs > days * DAY_MS) rmSync(file, { force: true });
  }
}
