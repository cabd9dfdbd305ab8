import { rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { HubError } from '../../common/errors.js';
import { listDirectory } from '../../common/files.js';
import { createGit, type Git, type GitCall } from '../../git/run-git.js';
import { copyFiles } from './copy-files.js';
import type { CopyContents, CopyPaths, PrivateCopy } from './copy.js';
import { snapshotCopy } from './diff.js';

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
}

export async function fillFromCopy(
  { copy, state, patch }: OtherCopySource,
  { folder, tree, gitDir }: CopyPaths,
  call: GitCall,
): Promise<CopyContents> {
  const { base, included } = copy;
  await copyFiles(copy.folder, folder, [basename(copy.gitDir)], call.signal);
  rmSync(join(gitDir, 'index.lock'), { force: true });
  const git = createGit(tree, call, { gitDir });
  if (state === 'edited') {
    const entries = listDirectory(copy.tree).filter((name) => name !== '.git');
    await copyFiles(copy.tree, tree, entries, call.signal);
    await snapshotCopy(git, copy);
  } else {
    rmSync(join(gitDir, 'index'), { force: true });
    await git(['read-tree', '--reset', '-u', base]);
  }
  if (patch?.length) await applyPatch(git, patch);
  if (state === 'start') await copyFiles(copy.root, tree, included, call.signal);
  return { base, included, warnings: [] };
}

/** Git refuses a path that leaves the copy, leads through a link or enters `.git`. */
async function applyPatch(git: Git, input: Buffer): Promise<void> {
  const { exitCode, stderr } = await git(['apply', '--index', '--whitespace=nowarn'], { input, allowFailure: true });
  if (exitCode === 0) return;
  const message = `The patch does not apply to the copy: ${stderr.trim()}`;
  throw new HubError('patch_conflict', message, 'Use a patch that was made from the same starting state.');
}
