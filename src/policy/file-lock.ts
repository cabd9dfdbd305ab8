import { dirname } from 'node:path';
import { lock } from 'proper-lockfile';
import { makePrivateDirectory } from '../common/files.js';

const STALE_MS = 5000;

/** Runs a short, synchronous `section` while no other process is in one for `path`. */
export async function withFileLock<Result>(path: string, section: () => Result): Promise<Result> {
  makePrivateDirectory(dirname(path));
  const release = await lock(path, {
    realpath: false,
    stale: STALE_MS,
    retries: { retries: 400, minTimeout: 5, maxTimeout: 50, randomize: true },
    // The default throws from a timer, which would end the hub.
    onCompromised: () => undefined,
  });
  try {
    return section();
  } finally {
    await release().catch(() => undefined);
  }
}
