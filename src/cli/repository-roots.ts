import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { readText } from '../common/files.js';
import { isInside, realPathOrGiven } from '../common/paths.js';
import { locateRepository, type RepositoryPaths } from '../git/locate.js';

/** What a command in `directory` may read of its repository. A repository of dotfiles must not open the home folder. */
export function repositoryRoots(directory: string): string[] {
  const repository = locateRepository(directory);
  const holdsHome = (folder: string): boolean => isInside(folder, realPathOrGiven(homedir()));
  if (!repository || holdsHome(repository.root)) return [];
  const { root, gitDir } = repository;
  return isSubmodule(repository) && !holdsHome(gitDir) ? [root, gitDir] : [root];
}

/** A `.git` file can point anywhere. It is believed only if the git directory points back. */
function isSubmodule({ root, gitDir }: RepositoryPaths): boolean {
  if (isInside(root, gitDir)) return false;
  const worktree = /^\s*worktree\s*=\s*"?(.+?)"?\s*$/m.exec(readText(join(gitDir, 'config')) ?? '')?.[1];
  return worktree !== undefined && resolve(gitDir, worktree) === root;
}
