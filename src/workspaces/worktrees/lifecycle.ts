import { mkdirSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { HubError, messageOf } from '../../common/errors.js';
import { makePrivateDirectory, readText, writePrivateFile } from '../../common/files.js';
import { pathsBelow, toPosix } from '../../common/paths.js';
import type { Repository } from '../../git/repository.js';
import { createGit, joinNul, splitNul } from '../../git/run-git.js';
import { createEmptyGitDirectory, createScratchDirectory } from '../../git/scratch.js';
import { isAtOrBelow } from '../../git/snapshot.js';
import { removePath } from '../../process/cleanup.js';
import { realStateDir, type Hub } from '../../hub/hub.js';
import { copyPaths } from './copy.js';
import { stopBorrowingObjects } from './own-objects.js';
import { worktreePaths, type Worktree } from './store.js';

/** Names the registration in the user's repository. Written first, so that a half-made worktree can be removed too. */
const REGISTRATION_FILE = 'registration';

/**
 * Makes a worktree that holds the user's present files. They are copied, not checked out, so that uncommitted work,
 * line endings and filtered files arrive exactly, and no object, ref or index of the user's is written.
 */
export async function createWorktree(hub: Hub, repository: Repository, cwd: string, id: string): Promise<Worktree> {
  const { folder, tree, gitDir } = worktreePaths(hub.settings.stateDir, id);
  const { root, call } = repository;
  await assertNotIgnored(repository, cwd);
  try {
    makePrivateDirectory(folder);
    writePrivateFile(join(folder, REGISTRATION_FILE), join(repository.commonDir, 'worktrees', basename(tree)));
    const head = await register(repository, tree);

    const ownFiles = new Set(pathsBelow(root, [realStateDir(hub)]));
    const list = async (...options: string[]): Promise<string[]> =>
      splitNul((await repository.git(['ls-files', '-z', '--others', '--exclude-standard', ...options])).stdout).filter(
        (path) => !isAtOrBelow(ownFiles, path),
      );
    const files = await copyPaths(root, tree, await list('--cached'), call.signal);
    const included = includedPaths(hub.settings.worktreeInclude, await list('--ignored', '--directory'));
    await copyPaths(root, tree, included, call.signal);
    mkdirSync(join(tree, relative(root, cwd)), { recursive: true });

    await createScratchDirectory(gitDir, repository, 'bytes');
    const git = createGit(tree, call, { gitDir });
    await git(['update-index', '--add', '-z', '--stdin'], { input: joinNul(files.sort()) });
    const base = (await git(['write-tree'])).stdout.trim();
    await stopBorrowingObjects(git, gitDir, base);
    return { version: 1, id, root, cwd, base, head, lastRunId: id, included };
  } catch (error) {
    if (error instanceof HubError) throw error;
    throw new HubError('storage_failed', `Cannot make a worktree: ${messageOf(error)}`);
  }
}

export function removeWorktree(stateDir: string, id: string): void {
  worktreeFiles(stateDir, id).forEach(removePath);
}

/** All of a worktree, with its registration and no other. The description is first, so that a half-removed one is none. */
export function worktreeFiles(stateDir: string, id: string): string[] {
  const { folder, tree, description } = worktreePaths(stateDir, id);
  const registration = readText(join(folder, REGISTRATION_FILE));
  return [
    description,
    ...(registration !== undefined && basename(registration) === basename(tree) ? [registration] : []),
    folder,
  ];
}

/** Its copy would be empty, and nothing written there would reach the patch. Git counts no folder with tracked files. */
async function assertNotIgnored({ root, git }: Repository, cwd: string): Promise<void> {
  const input = joinNul(pathsBelow(root, [cwd]).map((path) => `./${path}`));
  if (!input || (await git(['check-ignore', '-z', '--stdin'], { input, allowFailure: true })).exitCode !== 0) return;
  throw new HubError(
    'not_a_git_repo',
    `The repository at ${root} ignores ${cwd}.`,
    'Run `git init` there, or write in place.',
  );
}

/** Afterwards `git status` in the worktree shows what it shows for the user. Resolves to its commit. */
async function register(repository: Repository, tree: string): Promise<string | undefined> {
  const { exitCode, stdout } = await repository.git(['rev-parse', '--verify', '--quiet', 'HEAD'], {
    allowFailure: true,
  });
  // Git cannot add a worktree before the first commit.
  if (exitCode !== 0) {
    createEmptyGitDirectory(join(tree, '.git'));
    return undefined;
  }
  await repository.git(['worktree', 'add', '--detach', '--no-checkout', tree, 'HEAD']);
  await createGit(tree, repository.call)(['read-tree', 'HEAD']);
  return stdout.trim();
}

/** The ignored entries that are, at any depth, one of `wanted`; and wanted paths that lie inside an ignored folder. */
function includedPaths(wanted: string[], ignored: string[]): string[] {
  const names = wanted
    .map((path) => toPosix(path).replace(/^\.?\/+|\/+$/g, ''))
    .filter((path) => !path.split('/').includes('..'));
  return ignored.flatMap((entry) => {
    const path = entry.replace(/\/$/, '');
    if (names.some((name) => path === name || path.endsWith(`/${name}`) || path.startsWith(`${name}/`))) return path;
    return names.filter((name) => name.startsWith(`${path}/`));
  });
}
