import { join } from 'node:path';
import { readText } from '../common/files.js';
import { locateRepository, type RepositoryPaths } from './locate.js';
import { createGit, splitNul, type Git, type GitCall, type GitConfig } from './run-git.js';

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
  const { config, disarmed } = await readConfig(paths.root, call);
  return { ...paths, config, call, git: createGit(paths.root, call, { config: disarmed }) };
}

/** Overrides that switch off the repository's own filters, for git commands that a CLI runs there. */
export async function filterOverrides(paths: RepositoryPaths, call: GitCall): Promise<GitConfig> {
  const files = [join(paths.commonDir, 'config'), join(paths.gitDir, 'config.worktree')];
  const mayHaveFilters = files.some((file) => /filter|include/i.test(readText(file) ?? ''));
  return mayHaveFilters ? (await readConfig(paths.root, call)).disarmed : {};
}

async function readConfig(root: string, call: GitCall): Promise<{ config: GitConfig; disarmed: GitConfig }> {
  const fields = splitNul((await createGit(root, call)(['config', '--list', '--show-scope', '-z'])).stdout);
  const config: GitConfig = {};
  const disarmed: GitConfig = {};
  for (let index = 0; index < fields.length; index += 2) {
    const [, key = '', value = 'true'] = /^([^\n]*)(?:\n([^]*))?$/.exec(fields[index + 1] ?? '') ?? [];
    config[key] = value;
    const filter = /^(filter\.[^]*)\.\w+$/.exec(key)?.[1];
    if (filter === undefined || !['local', 'worktree'].includes(fields[index] ?? '')) continue;
    for (const step of ['clean', 'smudge', 'process']) disarmed[`${filter}.${step}`] = '';
    disarmed[`${filter}.required`] = 'false';
  }
  return { config, disarmed };
}
