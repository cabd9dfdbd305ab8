import { filterNames } from './filters.js';
import type { Repository } from './repository.js';
import { joinNul, splitNul, type Git, type GitConfig } from './run-git.js';

// A scratch git directory runs no filter, whichever config defines it, but knows which ones the repository would run.

export interface CleanFilters {
  names: ReadonlySet<string>;
  /** The repository's own git directory. */
  gitDir: string;
  root: string;
  scratchDirectory: string;
}

/** The filters that change what git stores of a file. */
function cleanFilterNames(config: GitConfig): Set<string> {
  const names = [...filterNames(Object.keys(config))];
  return new Set(names.filter((name) => config[`filter.${name}.clean`] || config[`filter.${name}.process`]));
}

/** For a scratch directory's config, which overrides the user's and the system's. */
export function describeFilters({ config, gitDir, root }: Repository, scratchDirectory: string): string {
  const quote = (text: string): string => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
  const cleaning = cleanFilterNames(config);
  const sections = [...filterNames(Object.keys(config))].map((name) => {
    const note = cleaning.has(name) ? `[hub]\ncleanFilter = ${quote(name)}\n` : '';
    return `[filter ${quote(name)}]\nclean =\nsmudge =\nprocess =\nrequired = false\n${note}`;
  });
  const places = Object.entries({ gitDir, root, scratchDirectory }).map(([name, path]) => `${name} = ${quote(path)}\n`);
  return `${sections.join('')}[hub]\n${places.join('')}`;
}

/** What `describeFilters` noted for the scratch directory that `git` works in. */
export async function readCleanFilters(git: Git): Promise<CleanFilters> {
  const { stdout } = await git(['config', '--local', '-z', '--get-regexp', '^hub\\.'], { allowFailure: true });
  const valuesOf = (key: string): string[] =>
    splitNul(stdout).flatMap((entry) => (entry.startsWith(`${key}\n`) ? entry.slice(key.length + 1) : []));
  const [gitDir = '', root = '', scratchDirectory = ''] = ['hub.gitdir', 'hub.root', 'hub.scratchdirectory'].flatMap(
    valuesOf,
  );
  return { names: new Set(valuesOf('hub.cleanfilter')), gitDir, root, scratchDirectory };
}

/**
 * The clean filter of each path that has one, by the attributes of the working tree or by those in the index: a file
 * whose attribute was just removed still holds what the filter made of it. Paths are relative to the root.
 */
export async function findFiltered(
  git: Git,
  { names }: CleanFilters,
  paths: readonly string[],
  encoding: 'utf8' | 'latin1' = 'utf8',
): Promise<Map<string, string>> {
  const filtered = new Map<string, string>();
  if (names.size === 0 || paths.length === 0) return filtered;
  const input = Buffer.from(joinNul(paths), encoding);
  for (const source of [['--cached'], []]) {
    const fields = splitNul((await git(['check-attr', ...source, '-z', '--stdin', 'filter'], { input })).stdout);
    paths.forEach((path, index) => {
      const name = fields[index * 3 + 2] ?? '';
      if (names.has(name)) filtered.set(path, name);
    });
  }
  return filtered;
}
