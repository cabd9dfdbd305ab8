import { existsSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { readText } from '../common/files.js';
import { ancestors, realPath } from '../common/paths.js';

export interface RepositoryPaths {
  /** The top of the working tree. */
  root: string;
  gitDir: string;
  /** Differs from `gitDir` in a linked worktree. */
  commonDir: string;
}

/** Finds the repository around a real path without starting git, and whatever `core.worktree` claims. */
export function locateRepository(directory: string): RepositoryPaths | undefined {
  for (const root of ancestors(directory)) {
    const dotGit = realPath(join(root, '.git'));
    if (dotGit === undefined) continue;
    const gitDir = statSync(dotGit).isDirectory() ? dotGit : followPointer(dotGit, root);
    if (gitDir === undefined || !existsSync(join(gitDir, 'HEAD'))) continue;
    return { root, gitDir, commonDir: followPointer(join(gitDir, 'commondir'), gitDir) ?? gitDir };
  }
  return undefined;
}

/** The git directories of the repository around `directory`, if there is one. */
export function gitDirectories(directory: string): string[] {
  const repository = locateRepository(directory);
  return repository ? [...new Set([repository.gitDir, repository.commonDir])] : [];
}

/** A `.git` file can point anywhere. It is believed only if the git directory points back. */
export function isLinkedWorktree({ root, gitDir, commonDir }: RepositoryPaths): boolean {
  const isGitDirectory = ['HEAD', 'objects'].every((name) => existsSync(join(commonDir, name)));
  const isRegistered = isGitDirectory && resolve(gitDir, '..') === join(commonDir, 'worktrees');
  return isRegistered && followPointer(join(gitDir, 'gitdir'), gitDir) === join(root, '.git');
}

function followPointer(file: string, base: string): string | undefined {
  const target = readText(file)?.replace(/^gitdir:/, '');
  return target === undefined ? undefined : realPath(resolve(base, target.trim()));
}

/** The top of the repository that holds `directory`, or outside one the directory itself. */
export function projectRootOf(directory: string): string {
  return locateRepository(directory)?.root ?? directory;
}
