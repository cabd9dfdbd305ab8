import type { Repository } from '../../git/repository.js';
import type { Hub } from '../../hub/hub.js';
import { removePath } from '../../process/cleanup.js';
import type { PrivateCopy } from '../copies/copy.js';
import { createCopy, type CopySource } from '../copies/create.js';
import { pathsToRemove } from '../copies/remove.js';
import { noteCheckout } from './checkout-note.js';
import { worktreePaths, type Worktree } from './store.js';

export interface NewWorktree extends Worktree {
  /** For the result of the run that made it. They are not stored. */
  warnings: string[];
}

/** Makes a worktree that holds the user's present files, or those of `startFrom`. The caller saves it. */
export async function createWorktree(
  hub: Hub,
  repository: Repository,
  cwd: string,
  id: string,
  startFrom?: PrivateCopy,
): Promise<NewWorktree> {
  const source: CopySource = startFrom ? { from: 'copy', copy: startFrom } : { from: 'checkout', repository, cwd };
  const options = { paths: worktreePaths(hub.settings.stateDir, id), register: true, signal: repository.call.signal };
  const checkout = await noteCheckout(repository);
  const { copy, warnings } = await createCopy(hub, source, options);
  const { root, base, head, included } = copy;
  return { version: 1, id, root, cwd, base, head, checkout, lastRunId: id, included, warnings };
}

export function removeWorktree(stateDir: string, id: string): void {
  worktreeFiles(stateDir, id).forEach(removePath);
}

/** All of a worktree on the disk. The description is first, so that a half-removed worktree does not open. */
export function worktreeFiles(stateDir: string, id: string): string[] {
  const paths = worktreePaths(stateDir, id);
  return [paths.description, ...pathsToRemove(paths)];
}
