import { rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { HubError } from '../../common/errors.js';
import { listDirectory } from '../../common/files.js';
import type { Repository } from '../../git/repository.js';
import { createGit, type Git } from '../../git/run-git.js';
import type { Hub } from '../../hub/hub.js';
import { copyFiles } from './copy-files.js';
import type { CopyContents, CopyPaths, PrivateCopy } from './copy.js';
import { snapshotCopy } from './diff.js';
import { copyIncluded } from './included.js';

/** Another private copy, in which nothing is working now. The new copy has the same start, so their patches compare. */
export interface OtherCopySource {
  from: 'copy';
  copy: PrivateCopy;
  /**
   * `edited` takes every file as it is now. `start` takes none of them: it has the starting state, and the included
   * paths from the user's checkout, since those in the other copy may have been tampered with.
   */
  state: 'edited' | 'start';
  /** A patch from `diffCopy`, of this or another copy, to apply on top. */
  patch?: Buffer;
  /**
   * With `edited`, for a copy in which only `runInCopy` will work, and which ends before the other copy changes. Where
   * bubblewrap can, its included folders are then overlays on the other copy's, and look empty from outside.
   */
  commandsOnly?: boolean;
}

export async function fillFromCopy(
  hub: Hub,
  repository: Repository,
  { copy, state, patch }: OtherCopySource,
  { folder, tree, gitDir }: CopyPaths,
): Promise<CopyContents> {
  const { base, included } = copy;
  const { call } = repository;
  await copyFiles(copy.folder, folder, [basename(copy.gitDir)], { signal: call.signal });
  rmSync(join(gitDir, 'index.lock'), { force: true });
  const git = createGit(tree, call, { gitDir });
  if (state === 'edited') {
    const entries = listDirectory(copy.tree).filter((name) => name !== '.git');
    await copyFiles(copy.tree, tree, entries, { signal: call.signal });
    await snapshotCopy(git, { ...copy, tree, gitDir });
  } else {
    rmSync(join(gitDir, 'index'), { force: true });
    await git(['read-tree', '--reset', '-u', base]);
  }
  if (patch?.length) await applyPatch(git, patch);
  return { base, included, warnings: state === 'start' ? await copyIncluded(hub, repository, tree, included) : [] };
}

/** Git refuses a path that leaves the copy, leads through a link or enters `.git`. */
async function applyPatch(git: Git, input: Buffer): Promise<void> {
  const { exitCode, stderr } = await git(['apply', '--index', '--whitespace=nowarn'], { input, allowFailure: true });
  if (exitCode === 0) return;
  const message = `The patch does not apply to the copy: ${stderr.trim()}`;
  throw new HubError('patch_conflict', message, 'Use a patch that was made from the same starting state.');
}
