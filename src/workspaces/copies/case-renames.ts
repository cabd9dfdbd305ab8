import { join } from 'node:path';
import { foldCase } from '../../common/file-names.js';
import { listDirectory } from '../../common/files.js';
import { parentsOf } from '../../git/paths.js';
import { joinNul, splitNul, type Git } from '../../git/run-git.js';

/**
 * Where a volume ignores case, git misses the rename of `Button.ts` to `button.ts`. This gives the entries of the index
 * below `within` the case that they have in `tree`, and tells whether it changed any.
 */
export async function recordCaseRenames(git: Git, tree: string, within = ''): Promise<boolean> {
  const entries = splitNul((await git(['ls-files', '-z', '--stage'])).stdout).map((line) => {
    const tab = line.indexOf('\t');
    return { version: line.slice(0, tab), path: line.slice(tab + 1) };
  });
  const known = new Set(entries.flatMap(({ path }) => [...parentsOf(path), path]));
  const nameIn = listedNames(tree);
  const respell = (path: string): string =>
    path.split('/').reduce((folder, name) => {
      const [spelt, listed] = [folder + name, folder + nameIn(folder, name)];
      // A repository can hold both spellings, which such a volume merges. That is no rename.
      const isRenamed = listed.normalize() !== spelt.normalize() && !known.has(listed);
      return `${isRenamed ? listed : spelt}/`;
    }, '');

  const updates = entries.flatMap(({ version, path }) => {
    const renamed = respell(path).slice(0, -1);
    if (renamed === path || (within !== '' && !renamed.startsWith(`${within}/`))) return [];
    return [`${version.replace(/^\d+/, '0')}\t${path}`, `${version}\t${renamed}`];
  });
  if (updates.length > 0) await git(['update-index', '-z', '--index-info'], { input: joinNul(updates) });
  return updates.length > 0;
}

/** Makes the look-up of a name as its folder lists it. Each folder is listed once. */
function listedNames(tree: string): (folder: string, name: string) => string {
  const listings = new Map<string, Map<string, string>>();
  return (folder, name) => {
    const listing =
      listings.get(folder) ?? new Map(listDirectory(join(tree, folder)).map((entry) => [foldCase(entry), entry]));
    listings.set(folder, listing);
    return listing.get(foldCase(name)) ?? name;
  };
}
