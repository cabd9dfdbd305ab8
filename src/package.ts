import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import manifest from '../package.json' with { type: 'json' };

export const NAME: string = manifest.name;
export const VERSION: string = manifest.version;

/** This file sits one level below the root, both as source and in the flat bundle. */
export const PACKAGE_ROOT: string = fileURLToPath(new URL('..', import.meta.url));

export function entryPath(entry: 'index' | 'worker' | 'watchdog' | 'opencode-guard'): string {
  return join(PACKAGE_ROOT, 'dist', `${entry}.js`);
}
