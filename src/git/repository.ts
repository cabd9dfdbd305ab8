import { readGitConfig } from './filters.js';
import { locateRepository, type RepositoryPaths } from './locate.js';
import { createGit, type Git, type GitCall, type GitConfig } from './run-git.js';

export interface Repository extends RepositoryPaths {
  /** Runs nothing that the repository's config names. It starts in `root`. */
  git: Git;
  /** The settings in force, with lower-case section and key names. */
  config: GitConfig;
  call: GitCall;
}

export async function findRepository(directory: string, call: GitCall): Promise<Repository | undefined> {
  const paths = locateRepository(directory);
  if (!paths) return undefined;
  const { config, filterOverrides } = await readGitConfig(paths.root, call);
  return { ...paths, config, call, git: createGit(paths.root, call, { config: filterOverrides }) };
}
