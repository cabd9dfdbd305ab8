import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { listDirectory, readText } from '../common/files.js';
import { isInside, realPath } from '../common/paths.js';
import { locateRepository, type RepositoryPaths } from './locate.js';
import { createGit, splitNul, type GitCall, type GitConfig } from './run-git.js';

// A filter is a program that git runs on a file's content, even for `git status`. It can only be switched off by name.

/** How an index stores the mode of a submodule, 0160000. */
const SUBMODULE_MODE = Buffer.of(0, 0, 0xe0, 0);

/** The settings in force, and the overrides that switch off the filters which the repository itself defines. */
export async function readGitConfig(root: string, call: GitCall): Promise<{ config: GitConfig; disarmed: GitConfig }> {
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

/** The same overrides for a CLI's own `git status`, which also enters submodules. Most repositories cost no process. */
export async function filterOverrides(paths: RepositoryPaths, call: GitCall): Promise<GitConfig> {
  const files = [join(paths.commonDir, 'config'), join(paths.gitDir, 'config.worktree')];
  const mayHaveFilters = files.some((file) => /filter|include/i.test(readText(file) ?? ''));
  const overrides = mayHaveFilters ? (await readGitConfig(paths.root, call)).disarmed : {};
  for (const submodule of await submodulesOf(paths, call))
    Object.assign(overrides, await filterOverrides(submodule, call));
  return overrides;
}

async function submodulesOf({ root, gitDir }: RepositoryPaths, call: GitCall): Promise<RepositoryPaths[]> {
  const indexes = listDirectory(gitDir).filter((name) => /^(?:index|sharedindex\.\w+)$/.test(name));
  const contents = await Promise.all(indexes.map((name) => readFile(join(gitDir, name)).catch(() => Buffer.of())));
  if (!contents.some((content) => content.includes(SUBMODULE_MODE))) return [];
  // If git cannot read the index, no other git command finds a submodule either.
  const { stdout } = await createGit(root, call)(['ls-files', '--stage', '-z'], { allowFailure: true });
  return splitNul(stdout)
    .filter((entry) => entry.startsWith('160000'))
    .map((entry) => entry.slice(entry.indexOf('\t') + 1))
    .flatMap((path) => locateRepository(realPath(join(root, path)) ?? root) ?? [])
    .filter((nested) => nested.root !== root && isInside(root, nested.root));
}
