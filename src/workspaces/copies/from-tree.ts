import { alsoBorrow } from '../../git/alternates.js';
import type { Repository } from '../../git/repository.js';
import { createGit } from '../../git/run-git.js';
import { createScratchDirectory } from '../../git/scratch.js';
import type { CopyContents, CopyPaths } from './copy.js';

/** A git tree, for a copy that is only read. It gets no ignored path, and must not outlive `objects`. */
export interface TreeSource {
  from: 'tree';
  repository: Repository;
  cwd: string;
  tree: string;
  /** A folder of git objects that has whatever of `tree` the repository lacks. */
  objects: string;
  /** What git shows as checked out in the copy. HEAD by default. */
  commit?: string;
}

/** Each file gets the bytes that git stores. The copy's git directory has no hook, and switches every filter off. */
export async function fillFromTree(
  repository: Repository,
  source: TreeSource,
  { tree, gitDir }: CopyPaths,
): Promise<CopyContents> {
  await createScratchDirectory(gitDir, repository, 'bytes');
  alsoBorrow(gitDir, source.objects);
  await createGit(tree, repository.call, { gitDir })(['read-tree', '--reset', '-u', source.tree]);
  return { base: source.tree, included: [], warnings: [] };
}
