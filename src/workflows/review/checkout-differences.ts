import { resolve } from 'node:path';
import { pathsBelow } from '../../common/paths.js';
import { alsoBorrow } from '../../git/alternates.js';
import { parseRawDiff } from '../../git/raw-diff.js';
import type { Repository } from '../../git/repository.js';
import { createGit, pathspec } from '../../git/run-git.js';
import { createScratchDirectory } from '../../git/scratch.js';
import { snapshot } from '../../git/snapshot.js';
import { realStateDir, type Hub } from '../../hub/hub.js';
import { withTempDirectory } from '../../process/temp-directory.js';
import type { Replacement } from '../../workspaces/copies/from-checkout.js';
import type { Change } from './change/with-change.js';

/** Whether the version under review was taken from the files on the disk. */
export function isOfWorkingTree({ scope }: Change): boolean {
  return scope === 'uncommitted' || scope === 'all';
}

/** The folder of git objects through which both sides of the change can be read. */
export async function objectsOf({ git, root }: Change): Promise<string> {
  return resolve(root, (await git(['rev-parse', '--git-path', 'objects'])).stdout.replace(/\n$/, ''));
}

/** What must be replaced in the checkout, as it is now, to make it the version under review. Ignored files don't count. */
export function checkoutDifferences(hub: Hub, repository: Repository, change: Change): Promise<Replacement[]> {
  const { root, call } = repository;
  return withTempDirectory(async (gitDir) => {
    await createScratchDirectory(gitDir, repository, 'index');
    alsoBorrow(gitDir, await objectsOf(change));
    const git = createGit(root, call, { gitDir });
    // Such a change has the working tree's files only below its own directory.
    const within = isOfWorkingTree(change) ? pathsBelow(root, [change.cwd]) : [];
    const present = await snapshot(git, {
      within,
      leftOut: new Set(pathsBelow(root, [realStateDir(hub)])),
      onUndecided: () => undefined,
      unreadable: { root, found: new Set() },
    });
    const options = ['-r', '-z', '--raw', '--no-renames', '--ignore-submodules=none'];
    const { stdoutBytes } = await git(['diff-tree', ...options, present, change.tree, ...pathspec(within)]);
    return parseRawDiff(stdoutBytes.toString('latin1')).map(({ after }) => after);
  });
}
