import { join } from 'node:path';
import { cleanFilterNames, findFiltered } from '../../git/filter-attribute.js';
import { listIndex } from '../../git/index-file.js';
import type { Repository } from '../../git/repository.js';
import { createGit } from '../../git/run-git.js';
import { createScratchDirectory } from '../../git/scratch.js';
import type { Hub } from '../../hub/hub.js';
import { listSome } from '../list-some.js';
import type { CopyContents, CopyPaths } from './copy.js';
import { copyIncluded, findIncluded } from './included.js';
import { stopBorrowingObjects } from './own-objects.js';

/** A commit, which need not be checked out. The included ignored paths still come from the checkout. */
export interface CommitSource {
  from: 'commit';
  repository: Repository;
  cwd: string;
  /** Any name that git has for it. */
  commit: string;
}

/** Each file gets the bytes that git stores. The copy's git directory has no hook, and switches every filter off. */
export async function fillFromCommit(
  hub: Hub,
  repository: Repository,
  commitId: string,
  { tree, gitDir }: CopyPaths,
): Promise<CopyContents> {
  await createScratchDirectory(gitDir, repository, 'bytes');
  const git = createGit(tree, repository.call, { gitDir });
  const base = (await git(['rev-parse', `${commitId}^{tree}`])).stdout.trim();
  await git(['read-tree', '--reset', '-u', base]);
  await stopBorrowingObjects(git, gitDir, base);
  const { included, warnings } = await findIncluded(hub, repository);
  const ofIncluded = await copyIncluded(hub, repository, tree, included);
  warnings.push(...ofIncluded.warnings, ...(await differencesFromCheckout(repository, tree)));
  // The commit may have files of its own in an included folder, which an overlay would hide. So `relocated` is left out.
  return { base, included, warnings };
}

/** Names what `git checkout` would have made differently. */
async function differencesFromCheckout({ call, config }: Repository, tree: string): Promise<string[]> {
  // Unlike the hub's git directory, the copy's `.git` sees the commit's attributes.
  const git = createGit(tree, call, { gitDir: join(tree, '.git') });
  const entries = await listIndex(git);
  const submodules = entries.filter(({ isSubmodule }) => isSubmodule).map(({ path }) => path);
  const paths = entries.map(({ path }) => path);
  const filtered = [...(await findFiltered(git, { names: cleanFilterNames(config) }, paths)).keys()];
  return [
    ...(filtered.length > 0 ? [`No git filter ran, so these are as git stores them: ${listSome(filtered)}.`] : []),
    ...(submodules.length > 0 ? [`These submodules are empty in the copy: ${listSome(submodules)}.`] : []),
  ];
}
