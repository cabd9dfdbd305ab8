import { existsSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { HubError, messageOf } from '../../common/errors.js';
import { makePrivateDirectory } from '../../common/files.js';
import { ancestors } from '../../common/paths.js';
import { hubFolders } from '../../config/hub-folders.js';
import { PACKAGE_ROOT } from '../../package.js';
import type { Step } from './host.js';

const PARTS = ['dist', 'plugin', '.claude-plugin', 'package.json', 'LICENSE', '.env'];

/**
 * Where hosts are to find the hub. A project's `node_modules` changes at that project's will, and the one in npx's cache
 * can vanish, so a hub that runs from either is first copied to the user's data folder.
 */
export function stableProgram(): { root: string; steps: Step[] } {
  const source = resolve(PACKAGE_ROOT);
  const isDependency = ancestors(source).some(
    (folder) => basename(folder) === 'node_modules' && existsSync(join(dirname(folder), 'package.json')),
  );
  if (!isDependency) return { root: source, steps: [] };
  const root = join(hubFolders().data, 'program');
  return { root, steps: [{ description: `Copy the hub from ${source} to ${root}`, run: () => copy(source, root) }] };
}

/** Copies over an earlier version without clearing it, because a running hub loads its parts on first use. */
async function copy(source: string, target: string): Promise<void> {
  try {
    makePrivateDirectory(target);
    for (const part of PARTS.filter((name) => existsSync(join(source, name))))
      await cp(join(source, part), join(target, part), { recursive: true, dereference: true });
  } catch (error) {
    const hint = 'Make that folder writable, or install the hub with `npm install --global`.';
    throw new HubError('storage_failed', `Cannot copy the hub to ${target}: ${messageOf(error)}`, hint);
  }
}
