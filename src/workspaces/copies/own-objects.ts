import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { toPosix } from '../../common/paths.js';
import { alternatesFile } from '../../git/alternates.js';
import type { Git } from '../../git/run-git.js';
import { displayPath, lstatBelow } from '../byte-path.js';
import { listEdits, versionsOf } from '../edits.js';
import type { PrivateCopy } from './copy.js';

/** Copies what `tree` borrows from the user's repository and ends the borrowing, since `git gc` there may drop any of it. */
export async function stopBorrowingObjects(git: Git, gitDir: string, tree: string): Promise<void> {
  // Packed objects are copied as they are. A search for deltas would cost more time than it saves space.
  const options = ['--revs', '--window=0', '--quiet', '--compression=1'];
  await git(['pack-objects', ...options, toPosix(join(gitDir, 'objects/pack/pack'))], { input: `${tree}\n` });
  rmSync(alternatesFile(gitDir));
  await git(['prune-packed', '--quiet']);
}

/** A worktree of release 1.0 still borrows. A blob that it has lost is taken from a file that still has that content. */
export async function recoverBorrowedBlobs(git: Git, copy: PrivateCopy, tree: string): Promise<void> {
  if (!existsSync(alternatesFile(copy.gitDir))) return;
  const versions = (await listEdits(git, copy.base, tree)).flatMap(versionsOf);
  const input = versions.map(({ id }) => `${id}\n`).join('');
  const answers = (await git(['cat-file', '--batch-check'], { input })).stdout.split('\n');
  for (const { path } of versions.filter((_, index) => answers[index]?.endsWith(' missing'))) {
    for (const folder of [copy.root, copy.tree].filter((each) => lstatBelow(each, path)?.isFile()))
      await git(['hash-object', '-w', '--no-filters', '--', join(folder, displayPath(path))]);
  }
}
