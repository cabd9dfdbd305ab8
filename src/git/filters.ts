import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isInside, realPath } from '../common/paths.js';
import { indexFileNames, listIndex } from './index-file.js';
import { locateRepository, type RepositoryPaths } from './locate.js';
import { createGit, splitNul, type GitCall, type GitConfig } from './run-git.js';

// A filter is a program that git runs on a file's content, even for `git status`. It can only be switched off by name.

/** How an index stores the mode of a submodule, 0160000. */
const SUBMODULE_MODE_BYTES = Buffer.of(0, 0, 0xe0, 0);

export interface GitSetting {
  scope: string;
  key: string;
  value: string;
}

/** The settings in force, and the overrides that switch off every filter among them. */
export async function readGitConfig(
  root: string,
  call: GitCall,
): Promise<{ config: GitConfig; filterOverrides: GitConfig }> {
  const settings = await listSettings(root, call);
  return {
    config: Object.fromEntries(settings.map(({ key, value }) => [key, value])),
    filterOverrides: filtersOff(settings),
  };
}

/** The filters that these config keys define. */
export function filterNames(keys: readonly string[]): Set<string> {
  return new Set(keys.flatMap((key) => /^filter\.([^]*)\.\w+$/.exec(key)?.[1] ?? []));
}

/** The user's own filters count too: git-lfs writes in `.git`, and runs the programs that a repository names to it. */
export function filtersOff(settings: GitSetting[]): GitConfig {
  const overrides: GitConfig = {};
  for (const name of filterNames(settings.map(({ key }) => key))) {
    for (const step of ['clean', 'smudge', 'process']) overrides[`filter.${name}.${step}`] = '';
    overrides[`filter.${name}.required`] = 'false';
  }
  return overrides;
}

/** The settings of a repository and of all its submodules, which `git status` enters. */
export async function listSettingsDeep(paths: RepositoryPaths, call: GitCall): Promise<GitSetting[]> {
  const settings = await listSettings(paths.root, call);
  for (const submodule of await submodulesOf(paths, call)) settings.push(...(await listSettingsDeep(submodule, call)));
  return settings;
}

async function listSettings(root: string, call: GitCall): Promise<GitSetting[]> {
  const fields = splitNul((await createGit(root, call)(['config', '--list', '--show-scope', '-z'])).stdout);
  const settings: GitSetting[] = [];
  for (let index = 0; index < fields.length; index += 2) {
    const [, key = '', value = 'true'] = /^([^\n]*)(?:\n([^]*))?$/.exec(fields[index + 1] ?? '') ?? [];
    settings.push({ scope: fields[index] ?? '', key, value });
  }
  return settings;
}

async function submodulesOf({ root, gitDir }: RepositoryPaths, call: GitCall): Promise<RepositoryPaths[]> {
  const indexes = indexFileNames(gitDir);
  const contents = await Promise.all(indexes.map((name) => readFile(join(gitDir, name)).catch(() => Buffer.of())));
  if (!contents.some((content) => content.includes(SUBMODULE_MODE_BYTES))) return [];
  // If git cannot read the index, no other git command finds a submodule either.
  return (await listIndex(createGit(root, call), [], { allowFailure: true }))
    .filter(({ isSubmodule }) => isSubmodule)
    .flatMap(({ path }) => locateRepository(realPath(join(root, path)) ?? root) ?? [])
    .filter((nested) => nested.root !== root && isInside(root, nested.root));
}
