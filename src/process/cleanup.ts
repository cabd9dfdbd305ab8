import { spawnSync } from 'node:child_process';
import { chmodSync, lstatSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { largeRemoval } from './large-removal.js';
import { saveLoginCopies } from './login-copies.js';
import type { ProcessTree } from './tree-members.js';
import { endTree } from './tree.js';

/** What must not outlive its owner. */
export interface Leftovers {
  tree?: ProcessTree;
  paths?: string[];
  /** An apply in progress. `src/watchdog.ts` rolls it back or completes it, after `cleanUp`. */
  journal?: { stateDir: string; id: string };
}

/** Processes go first, so that a lock is freed only when nothing can write any more. */
export async function cleanUp(all: readonly Leftovers[]): Promise<void> {
  await Promise.all(all.flatMap(({ tree }) => (tree ? endTree(tree) : [])));
  for (const { tree } of all) saveLoginCopies(tree?.marker);
  for (const path of all.flatMap(({ paths = [] }) => paths)) removePath(path);
}

/** Never throws: a file that cannot be removed must not cost a run its answer. */
export function removePath(path: string): void {
  const remove = (): void => rmSync(path, { recursive: true, force: true, maxRetries: 2 });
  const large = largeRemoval(path);
  if (large)
    spawnSync(large.command, large.args, { input: large.input, env: large.env, stdio: ['pipe', 'ignore', 'ignore'] });
  try {
    remove();
  } catch {
    try {
      if (lstatSync(path).isDirectory()) makeRemovable(path);
      remove();
    } catch {
      // This user may not remove it.
    }
  }
}

/** Some toolchains leave read-only directories behind. */
function makeRemovable(directory: string): void {
  chmodSync(directory, 0o700);
  for (const entry of readdirSync(directory, { withFileTypes: true })) {
    if (entry.isDirectory()) makeRemovable(join(directory, entry.name));
  }
}
