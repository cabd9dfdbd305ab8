import { posix } from 'node:path';
import { holdsSecrets } from '../../../common/secret-files.js';
import { findBlobs, type Blob } from '../../../git/blobs.js';
import { findFiltered, readCleanFilters } from '../../../git/filter-attribute.js';
import { parseRawDiff, type RawSide } from '../../../git/raw-diff.js';
import type { Git } from '../../../git/run-git.js';

/** A file on one side of a change. A submodule's `id` is its commit. */
export interface Side extends Blob {
  name: string;
  mode: string;
}

export type Withheld = 'secret' | 'filtered' | 'denied';

export interface ChangedFile {
  /** Relative to `cwd`; the new name, if it has two. */
  name: string;
  before?: Side;
  after?: Side;
  /** Why its text is shown to nobody, going by either of its names. */
  withheld?: Withheld;
  /** The caller or the project left it out of the review. It can still be read and cited. */
  isExcluded?: boolean;
}

/** Finding renames compares each removed file with each new one, so past this many only exact ones are found. */
const RENAME_LIMIT = 400;

/** The files that differ between two trees, below `prefix` and, if any are given, the paths `within` it. */
export async function listChangedFiles(
  git: Git,
  trees: [before: string, after: string],
  prefix: string,
  within: readonly string[],
): Promise<ChangedFile[]> {
  const pathspec = (within.length > 0 ? within : ['']).map((name) => `:(top,literal)${prefix}${name}`);
  const options = ['-r', '-z', '--raw', '--find-renames', `-l${RENAME_LIMIT}`, '--ignore-submodules=none'];
  const { stdout } = await git(['diff-tree', ...options, ...trees, '--', ...pathspec]);

  const side = ({ path, mode, id }: RawSide): Side | undefined =>
    Number(mode) === 0 || !path.startsWith(prefix) ? undefined : { name: path.slice(prefix.length), mode, id, size: 0 };
  const files: ChangedFile[] = [];
  for (const change of parseRawDiff(stdout)) {
    const [before, after] = [side(change.before), side(change.after)];
    const name = (after ?? before)?.name;
    const withheld = [change.before.path, change.after.path].some(holdsSecrets) ? 'secret' : undefined;
    if (name !== undefined) files.push({ name, before, after, withheld });
  }

  const sides = files.flatMap(sidesOf);
  const blobs = await findBlobs(git, [...new Set(sides.map(({ id }) => id))]);
  for (const each of sides) each.size = blobs.get(each.id)?.size ?? 0;
  const filtered = await filteredNames(
    git,
    prefix,
    sides.map(({ name }) => name),
    trees,
  );
  for (const file of files) if (sidesOf(file).some(({ name }) => filtered.has(name))) file.withheld ??= 'filtered';
  // A filtered file that was moved and edited shares nothing with its stored form but its name.
  const movedAway = new Set(
    files.flatMap(({ name, after }) => (!after && filtered.has(name) ? posix.basename(name) : [])),
  );
  for (const file of files) if (!file.before && movedAway.has(posix.basename(file.name))) file.withheld ??= 'filtered';
  return files;
}

/** Those of `names` that are under a clean filter in the working tree or in one of `trees`. It replaces the scratch index. */
export async function filteredNames(git: Git, prefix: string, names: string[], trees: string[]): Promise<Set<string>> {
  const found = new Set<string>();
  if (names.length === 0) return found;
  const filters = await readCleanFilters(git);
  for (const tree of filters.names.size > 0 ? trees : []) {
    await git(['read-tree', '--no-sparse-checkout', tree]);
    for (const [path] of await findFiltered(
      git,
      filters,
      names.map((name) => prefix + name),
    ))
      found.add(path.slice(prefix.length));
  }
  return found;
}

export function sidesOf<Version>({ before, after }: { before?: Version; after?: Version }): Version[] {
  return [before, after].filter((side) => side !== undefined);
}
