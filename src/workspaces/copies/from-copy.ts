import { rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { listDirectory } from '../../common/files.js';
import { outermost } from '../../git/paths.js';
import type { Repository } from '../../git/repository.js';
import { createGit } from '../../git/run-git.js';
import { copyFiles } from './copy-files.js';
import type { CopyContents, CopyPaths, PrivateCopy } from './copy.js';
import { snapshotCopy } from './diff.js';
import { unreadableWarnings } from './included.js';
import { relocate } from './relocate.js';

/**
 * Another private copy, in which nothing is working now. Its files are taken as they are. The new copy has the same
 * start, so their patches compare.
 */
export interface OtherCopySource {
  from: 'copy';
  copy: PrivateCopy;
  /**
   * For a copy in which only `runInCopy` will work, one command at a time. The other copy must be a throwaway one in
   * which nothing ever runs, and must outlive it. Where bubblewrap can, the included folders are then overlays on the
   * other copy's, and look empty from outside.
   */
  commandsOnly?: boolean;
}

export async function fillFromCopy(
  repository: Repository,
  { copy }: OtherCopySource,
  { folder, tree, gitDir }: CopyPaths,
): Promise<CopyContents> {
  const { base, included } = copy;
  const { call } = repository;
  await copyFiles(copy.folder, folder, [basename(copy.gitDir)], { signal: call.signal });
  rmSync(join(gitDir, 'index.lock'), { force: true });
  const git = createGit(tree, call, { gitDir });

  const unreadable = await copyAllButIncluded(copy, tree, call.signal);
  const copied = await copyFiles(copy.tree, tree, outermost(included), { signal: call.signal });
  const { rewritten } = await relocate(copy.tree, tree, copied.files, call.signal);
  await snapshotCopy(git, { ...copy, tree, gitDir });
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
