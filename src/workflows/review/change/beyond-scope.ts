import { findFiltered, readCleanFilters } from '../../../git/filter-attribute.js';
import { isAtOrBelow } from '../../../git/paths.js';
import { splitNul, type Git } from '../../../git/run-git.js';
import { sidesOf } from './changed-files.js';
import { listNames } from './unseen.js';
import type { Change } from './with-change.js';

export interface Bounds {
  /** The files and folders that were asked for, relative to `cwd`. None means all of it. */
  within: string[];
  /** The hub's own folders in the repository. These paths, and those that the tests take, are from its top. */
  ownFolders: ReadonlySet<string>;
  isWanted: (path: string) => boolean;
  isExcluded: (path: string) => boolean;
}

/** Warns of work that the user may take for part of the change, and that its scope or its folder leaves out. */
export async function beyondScopeWarnings(
  { scope, root, prefix, base, tree, files, git }: Change,
  { within, ownFolders, isWanted, isExcluded }: Bounds,
): Promise<string[]> {
  const warnings: string[] = [];
  const named = (paths: string[]): string =>
    listNames([...new Set(paths)].map((path) => path.slice(prefix.length)).sort());
  const uncommitted = async (): Promise<string[]> =>
    (await unstagedPaths(git, ownFolders)).filter((path) => !isExcluded(path));

  if (scope === 'branch') {
    const staged = (await listPaths(git, ['diff-index', '--cached', '--name-only', tree])).filter(
      (path) => !isExcluded(path),
    );
    const paths = [...staged, ...(await uncommitted())].filter(isWanted);
    if (paths.length > 0)
      warnings.push(`Uncommitted work was not reviewed: ${named(paths)}. The scope "all" includes it.`);
  }
  if (scope === 'staged') {
    const reviewed = new Set(files.flatMap(sidesOf).map(({ name }) => prefix + name));
    const paths = (await uncommitted()).filter((path) => reviewed.has(path));
    if (paths.length > 0)
      warnings.push(`These have further edits, which are not staged and were not reviewed: ${named(paths)}.`);
  }
  if (prefix && within.length === 0) {
    const isAbove = (path: string): boolean => !path.startsWith(prefix) && !isExcluded(path);
    const readsDisk = scope === 'uncommitted' || scope === 'all';
    const changed = await listPaths(git, ['diff-tree', '-r', '--name-only', base, tree]);
    // No file is named, since the allowed roots may end at `cwd`.
    if (changed.some(isAbove) || (readsDisk && (await uncommitted()).some(isAbove)))
      warnings.push(
        `The change also touches files outside ${prefix}, which were not reviewed. Review from ${root} to include them.`,
      );
  }
  return warnings;
}

/** Where the working tree differs from the scratch index. An untracked folder is one path, so that a huge one is not walked. */
async function unstagedPaths(git: Git, ownFolders: ReadonlySet<string>): Promise<string[]> {
  const edited = await listPaths(git, ['diff', '--name-only', '--no-renames', '--ignore-submodules=dirty']);
  // Without its filter, git takes a filtered file that was only touched for an edited one.
  const filtered = await findFiltered(git, await readCleanFilters(git), edited);
  const untracked = await listPaths(git, [
    'ls-files',
    '--others',
    '--exclude-standard',
    '--directory',
    '--no-empty-directory',
  ]);
  const isOwn = (path: string): boolean =>
    isAtOrBelow(ownFolders, path) || (path.endsWith('/') && [...ownFolders].some((own) => `${own}/`.startsWith(path)));
  return [...edited.filter((path) => !filtered.has(path)), ...untracked.filter((path) => !isOwn(path))];
}

/** What git cannot read beside the change must not stop the review. */
async function listPaths(git: Git, [command = '', ...args]: string[]): Promise<string[]> {
  return splitNul((await git([command, '-z', ...args], { allowFailure: true })).stdout);
}
