import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Repository } from '../../git/repository.js';
import { createGit, joinNul, splitNul } from '../../git/run-git.js';
import { copyIfPresent, createBorrowingGitDirectory } from '../../git/scratch.js';

// The `.git` among a copy's files is for the agents, commands and people who work there. With it, `git status` in a
// copy of the checkout shows the user's uncommitted work, and `git log` the project's history.

export async function registerWorktree({ git, call }: Repository, tree: string, head: string): Promise<void> {
  await git(['worktree', 'add', '--detach', '--no-checkout', tree, head]);
  await createGit(tree, call)(['read-tree', 'HEAD']);
}

/** A repository of its own, which reads the user's objects but has none of their config, hooks or branches. */
export async function makeDotGit(repository: Repository, tree: string, head?: string): Promise<void> {
  const gitDir = join(tree, '.git');
  await createBorrowingGitDirectory(gitDir, repository);
  if (head === undefined) return;
  writeFileSync(join(gitDir, 'HEAD'), `${head}\n`);
  copyIfPresent(repository.commonDir, gitDir, 'shallow');
  // Many builds take their version from `git describe`.
  const tags = await repository.git(['for-each-ref', '--format=%(objectname) %(refname)', 'refs/tags']);
  writeFileSync(join(gitDir, 'packed-refs'), tags.stdoutBytes);
  await createGit(tree, repository.call, { gitDir })(['read-tree', 'HEAD']);
}

/** Tells git in the copy which files a sparse checkout leaves out, which it would otherwise show as deleted. */
export async function markSparseFiles({ git, call, config }: Repository, tree: string): Promise<void> {
  if (config['core.sparsecheckout'] === undefined) return;
  const inCopy = createGit(tree, call);
  const tracked = new Set(splitNul((await inCopy(['ls-files', '-z'])).stdout));
  const leftOut = splitNul((await git(['ls-files', '-z', '-t'])).stdout)
    .flatMap((entry) => (entry.startsWith('S ') ? entry.slice(2) : []))
    .filter((path) => tracked.has(path) && !existsSync(join(tree, path)));
  await inCopy(['update-index', '--skip-worktree', '-z', '--stdin'], { input: joinNul(leftOut) });
}
