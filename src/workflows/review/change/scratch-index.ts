import { cpSync, existsSync } from 'node:fs';
import path from 'node:path';
import { realPath } from '../../../common/paths.js';
import { setIndexEntries } from '../../../git/index-file.js';
import type { Repository } from '../../../git/repository.js';
import { splitNul, type Git } from '../../../git/run-git.js';

/** During `git commit -a` or `git commit FILE`, what is being committed is in an index that only the hook is told of. */
export function adoptHookIndex({ root, gitDir, call }: Repository, scratchDirectory: string): void {
  const index = call.env.GIT_INDEX_FILE && path.resolve(root, call.env.GIT_INDEX_FILE);
  if (!index || !existsSync(index) || realPath(path.dirname(index)) !== gitDir) return;
  cpSync(index, path.join(scratchDirectory, 'index'), { preserveTimestamps: true, dereference: true });
}

/** An index with conflicts makes no tree, so in the scratch index each such file goes back to our side of the merge. */
export async function setConflictsAside(git: Git): Promise<void> {
  const entries = splitNul((await git(['ls-files', '--unmerged', '-z'])).stdoutBytes.toString('latin1'));
  if (entries.length === 0) return;
  const removals = entries.map((entry) => entry.replace(/^\d+/, '0'));
  const ours = entries.filter((entry) => /^\w+ \w+ 2\t/.test(entry)).map((entry) => entry.replace(' 2\t', ' 0\t'));
  await setIndexEntries(git, [...removals, ...ours]);
}
