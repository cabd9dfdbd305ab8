import { HubError, messageOf } from '../../common/errors.js';
import { makePrivateDirectory } from '../../common/files.js';
import { relativePosix } from '../../common/paths.js';
import { findRepository, type Repository } from '../../git/repository.js';
import type { GitCall } from '../../git/run-git.js';
import type { Hub } from '../../hub/hub.js';
import { watchOver } from '../../process/watchdog.js';
import { makeRealFolder } from './copy-files.js';
import { registrationPath, type CopyContents, type CopyPaths, type PrivateCopy } from './copy.js';
import { makeDotGit, registerWorktree } from './dot-git.js';
import { fillFromCheckout, type CheckoutSource } from './from-checkout.js';
import { fillFromCommit, type CommitSource } from './from-commit.js';
import { fillFromCopy, type OtherCopySource } from './from-copy.js';
import { noteRegistration, pathsToRemove, removeCopy } from './remove.js';

export type CopySource = CheckoutSource | CommitSource | OtherCopySource;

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
  const { paths, register, signal } = options;
  const call = { env: hub.env, signal };
  const repository = await repositoryOf(source, call);
  const head = await headOf(source, repository);
  const watch = watchOver({ paths: [paths.folder] });
  try {
    makePrivateDirectory(paths.folder);
    // Git cannot add a worktree before the first commit.
    if (register && head !== undefined) {
      noteRegistration(paths, registrationPath(repository.commonDir, paths));
      watch.update({ paths: pathsToRemove(paths) });
      await registerWorktree(repository, paths.tree, head);
    } else await makeDotGit(repository, paths.tree, head);

    const { warnings, ...filled } = await fill(hub, source, repository, paths, head);
    const { cwd } = source.from === 'copy' ? source.copy : source;
    const copy = { ...paths, ...filled, root: repository.root, cwd, head };
    if (!makeRealFolder(paths.tree, relativePosix(copy.root, cwd)))
      throw new HubError('invalid_cwd', `${cwd} is a file or a link in the version to be copied.`);
    return { copy, warnings };
  } catch (error) {
    removeCopy(paths);
    signal?.throwIfAborted();
    if (error instanceof HubError) throw error;
    throw new HubError('storage_failed', `Cannot make a private copy: ${messageOf(error)}`);
  } finally {
    watch.release();
  }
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
  const name = source.from === 'commit' ? source.commit : 'HEAD';
  const args = ['rev-parse', '--verify', '--quiet', '--end-of-options', `${name}^{commit}`];
  const id = /^[\da-f]+$/.exec((await git(args, { allowFailure: true })).stdout.trim())?.[0];
  if (id !== undefined || source.from === 'checkout') return id;
  throw new HubError('invalid_argument', `The repository at ${root} has no commit ${JSON.stringify(name)}.`);
}

function fill(
  hub: Hub,
  source: CopySource,
  repository: Repository,
  paths: CopyPaths,
  head = '',
): Promise<CopyContents> {
  switch (source.from) {
    case 'checkout':
      return fillFromCheckout(hub, repository, source.cwd, paths);
    case 'commit':
      return fillFromCommit(hub, repository, head, paths);
    case 'copy':
      return fillFromCopy(hub, repository, source, paths);
  }
}
