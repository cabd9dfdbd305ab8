import { rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { HubError } from '../../common/errors.js';
import { listDirectory } from '../../common/files.js';
import { outermost } from '../../git/paths.js';
import type { Repository } from '../../git/repository.js';
import { createGit, type Git } from '../../git/run-git.js';
import type { Hub } from '../../hub/hub.js';
import { copyFiles } from './copy-files.js';
import type { CopyContents, CopyPaths, PrivateCopy } from './copy.js';
import { snapshotCopy } from './diff.js';
import { copyIncluded, unreadableWarnings } from './included.js';
import { relocate } from './relocate.js';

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
   * For a copy in which only `runInCopy` will work, one command at a time. The other copy must be a throwaway one in
   * which nothing ever runs, and must outlive it. Where bubblewrap can, the included folders are then overlays on the
   * other copy's, and look empty from outside.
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
  if (state === 'start') {
    rmSync(join(gitDir, 'index'), { force: true });
    await git(['read-tree', '--reset', '-u', base]);
    await applyPatch(git, patch);
    return { base, included, ...(await copyIncluded(hub, repository, tree, included)) };
  }
  const unreadable = await copyAllButIncluded(copy, tree, call.signal);
  const copied = await copyFiles(copy.tree, tree, outermost(included), { signal: call.signal });
  const { rewritten } = await relocate(copy.tree, tree, copied.files, call.signal);
  await snapshotCopy(git, { ...copy, tree, gitDir });
  await applyPatch(git, patch);
  const warnings = unreadableWarnings([...unreadable, ...copied.unreadable]);
  return { base, included, relocated: [...rewritten, ...copied.tiedLinks], warnings };
}

/** Resolves to what could not be read. */
export async function copyAllButIncluded(copy: PrivateCopy, tree: string, signal?: AbortSignal): Promise<string[]> {
  const included = new Set(copy.included);
  const entries = listDirectory(copy.tree).filter((name) => name !== '.git');
  const options = { signal, skips: (path: string) => included.has(path), keepsLinkTargets: true };
  return (await copyFiles(copy.tree, tree, entries, options)).unreadable;
}

/** Git refuses a path that leaves the copy, leads through a link or enters `.git`. */
export async function applyPatch(git: Git, input?: Buffer): Promise<void> {
  if (!input?.length) return;
  const { exitCode, stderr } = await git(['apply', '--index', '--whitespace=nowarn'], { input, allowFailure: true });
  if (exitCode === 0) return;
  const message = `The patch does not apply to the copy: ${stderr.trim()}`;
  throw new HubError('patch_conflict', message, 'Use a patch that was made from the same starting state.');
}
