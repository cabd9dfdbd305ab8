import { randomBytes } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { HubError, messageOf } from '../common/errors.js';
import { removePath } from './cleanup.js';
import { tempDirectoryOf } from './temp-path.js';
import { watchOver } from './watchdog.js';

export { tempDirectoryOf };

/** Lends `use` a private directory, which is removed afterwards, and also if this process is killed. */
export async function withTempDirectory<Result>(
  use: (directory: string) => Promise<Result>,
  id: string = randomBytes(8).toString('hex'),
): Promise<Result> {
  const directory = tempDirectoryOf(id);
  const watch = watchOver({ paths: [directory] });
  try {
    mkdirSync(directory, { mode: 0o700 });
  } catch (error) {
    watch.release();
    const hint = 'Free some disk space, or point TMPDIR at a folder that you can write to.';
    throw new HubError('storage_failed', `Cannot create a temporary folder: ${messageOf(error)}`, hint);
  }
  try {
    return await use(directory);
  } finally {
    removePath(directory);
    watch.release();
  }
}

/** Has a program keep its temporary files in `directory`. */
export function tempVariables(directory: string): Record<string, string> {
  return { TMPDIR: directory, TEMP: directory, TMP: directory };
}
