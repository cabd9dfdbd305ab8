import { HubError, messageOf } from '../../common/errors.js';
import { makePrivateDirectory } from '../../common/files.js';
import { relativePosix } from '../../common/paths.js';
import { findRepository, type Repository } from '../../git/repository.js';
import type { GitCall } from '../../git/run-git.js';
import type { Hub } from '../../hub/hub.js';
import type { Leftovers } from '../../process/cleanup.js';
import { watchOver } from '../../process/watchdog.js';
import { makeRealFolder } from './copy-files.js';
import { registrationPath, type CopyContents, type CopyPaths, type PrivateCopy } from './copy.js';
import { makeDotGit, markSparseFiles, registerWorktree } from './dot-git.js';
import { copyForCommands, isFreshThrowaway } from './for-commands.js';
import { fillFromCheckout, type CheckoutSource } from './from-checkout.js';
import { fillFromCopy, type OtherCopySource } from './from-copy.js';
import { fillFromTree, type TreeSource } from './from-tree.js';
import { noteRegistration, pathsToRemove, removeCopyQuickly } from './remove.js';

export type CopySource = CheckoutSource | TreeSource | OtherCopySource;

export interface CopyOptions {
  paths: CopyPaths;
  /** Makes the copy a linked worktree of the user's repository, in which a person can commit. */
  register?: boolean;
  signal?: AbortSignal;
}

export interface NewCopy {
  copy: PrivateCopy;
  /** What was left out of the copy, and why. */
  warnings: string[];
}

/**
 * Makes a private copy, and writes no object, ref or index of the user's. If that fails, is cancelled or is cut off by
 * this process's death, nothing of the copy is left.
 */
export async function createCopy(hub: Hub, source: CopySource, options: CopyOptions): Promise<NewCopy> {
  const { paths, signal } = options;
  const watch = watchOver({ paths: [paths.folder] });
  try {
    const isForCommands = source.from === 'copy' && source.commandsOnly && isFreshThrowaway(source.copy);
    const { copy, warnings } = isForCommands
      ? await copyForCommands(hub, source, paths, signal)
      : await copyInFull(hub, source, options, (leftovers) => watch.update(leftovers));
    if (!makeRealFolder(paths.tree, relativePosix(copy.root, copy.cwd)))
      throw new HubError('invalid_cwd', `${copy.cwd} is a file or a link in the version to be copied.`);
    return { copy, warnings };
  } catch (error) {
    await removeCopyQuickly(paths);
    signal?.throwIfAborted();
    if (error instanceof HubError) throw error;
    throw new HubError('storage_failed', `Cannot make a private copy: ${messageOf(error)}`);
  } finally {
    watch.release();
  }
}

async function copyInFull(
  hub: Hub,
  source: CopySource,
  { paths, register, signal }: CopyOptions,
  updateWatch: (leftovers: Leftovers) => void,
): Promise<NewCopy> {
  if (source.from === 'copy' && source.copy.overlays?.length)
    throw new HubError('invalid_argument', 'A copy that was made only for commands cannot be copied with its edits.');
  const repository = await repositoryOf(source, { env: hub.env, signal });
  const head = await headOf(source, repository);
  makePrivateDirectory(paths.folder);
  // Git cannot add a worktree before the first commit.
  if (register && head !== undefined) {
    noteRegistration(paths, registrationPath(repository.commonDir, paths));
    updateWatch({ paths: pathsToRemove(paths) });
    await registerWorktree(repository, paths.tree, head);
  } else await makeDotGit(repository, paths.tree, head);

  const { warnings, ...filled } = await fill(hub, source, repository, paths);
  await markSparseFiles(repository, paths.tree);
  const { cwd } = source.from === 'copy' ? source.copy : source;
  return { copy: { ...paths, ...filled, root: repository.root, cwd, head }, warnings };
}

/** The result's git commands stop when `call` is cancelled. */
async function repositoryOf(source: CopySource, call: GitCall): Promise<Repository> {
  if (source.from !== 'copy' && source.repository.call.signal === call.signal) return source.repository;
  const { root } = source.from === 'copy' ? source.copy : source.repository;
  const repository = await findRepository(root, call);
  if (repository?.root === root) return repository;
  throw new HubError('not_a_git_repo', `${root} is no longer a git repository.`);
}

async function headOf(source: CopySource, { git, root }: Repository): Promise<string | undefined> {
  if (source.from === 'copy') return source.copy.head;
  const name = source.commit ?? 'HEAD';
  const args = ['rev-parse', '--verify', '--quiet', '--end-of-options', `${name}^{commit}`];
  const id = /^[\da-f]+$/.exec((await git(args, { allowFailure: true })).stdout.trim())?.[0];
  if (id !== undefined || source.commit === undefined) return id;
  throw new HubError('invalid_argument', `The repository at ${root} has no commit ${JSON.stringify(name)}.`);
}

function fill(hub: Hub, source: CopySource, repository: Repository, paths: CopyPaths): Promise<CopyContents> {
  switch (source.from) {
    case 'checkout':
      return fillFromCheckout(hub, repository, source, paths);
    case 'tree':
      return fillFromTree(repository, source, paths);
    case 'copy':
      return fillFromCopy(repository, source, paths);
  }
}
