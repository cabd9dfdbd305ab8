import { lstatSync, readdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Env } from '../config/setting.js';
import { probe } from './probe.js';

/** Much of a removal is waiting for the disk, so this many help even on few cores. */
const REMOVERS = 4;
/** As deep as the packages in `node_modules/.pnpm`. */
const SPLIT_DEPTH = 3;
const MIN_PARTS = 100;
const TIMEOUT_MS = 600_000;

/** Removes what it can of a large folder that nothing writes to. It never throws, and leaves the rest to `removePath`. */
export async function removeFolder(folder: string, env: Env): Promise<void> {
  const ignore = (): void => undefined;
  if (process.platform === 'win32') return rm(folder, { recursive: true, force: true }).catch(ignore);
  // Node's own removal takes twice the time of `rm`.
  const remove = (paths: string[]): Promise<unknown> =>
    probe('/bin/rm', ['-rf', '--', ...paths], { cwd: '/', env, timeoutMs: TIMEOUT_MS }).catch(ignore);
  const parts = foldersAt(folder, SPLIT_DEPTH);
  const shares = Array.from({ length: parts.length < MIN_PARTS ? 0 : REMOVERS }, (_, share) =>
    parts.filter((_part, index) => index % REMOVERS === share),
  );
  await Promise.all(shares.map(remove));
  await remove([folder]);
}

/** The real folders that lie `depth` levels below `folder`, with no link on the way. */
function foldersAt(folder: string, depth: number): string[] {
  if (depth === 0) return [folder];
  try {
    const entries = lstatSync(folder).isDirectory() ? readdirSync(folder, { withFileTypes: true }) : [];
    return entries.flatMap((entry) => (entry.isDirectory() ? foldersAt(join(folder, entry.name), depth - 1) : []));
  } catch {
    return [];
  }
}
