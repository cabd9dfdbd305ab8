import { HubError } from '../../common/errors.js';
import { pathsBelow } from '../../common/paths.js';
import { isAtOrBelow } from '../../git/paths.js';
import type { Repository } from '../../git/repository.js';
import { createGit, joinNul, splitNul, unopenedFolders } from '../../git/run-git.js';
import { createScratchDirectory } from '../../git/scratch.js';
import type { Hub } from '../../hub/hub.js';
import { listSome } from '../list-some.js';
import { copyFiles } from './copy-files.js';
import type { CopyContents, CopyPaths } from './copy.js';
import { copyIncluded, findIncluded, stateFolderTest, unreadableWarnings } from './included.js';
import { stopBorrowingObjects } from './own-objects.js';

/** The user's working tree as it is now. */
export interface CheckoutSource {
  from: 'checkout';
  repository: Repository;
  cwd: string;
}

/** The files are copied, not checked out, so that uncommitted work, line endings and filtered files arrive exactly. */
export async function fillFromCheckout(
  hub: Hub,
  repository: Repository,
  cwd: string,
  { tree, gitDir }: CopyPaths,
): Promise<CopyContents> {
  const { root, call } = repository;
  await assertNotIgnored(repository, cwd);
  const listing = await repository.git(['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  const listed = splitNul(listing.stdout);
  const { included, warnings } = await findIncluded(hub, repository, listed);
  const [isInState, includedSet] = [stateFolderTest(hub, root), new Set(included)];
  const skips = (path: string): boolean => isInState(path) || isAtOrBelow(includedSet, path);
  // Git takes the target of a link for its content.
  const options = { signal: call.signal, skips, keepsLinkTargets: true };
  const { files, tiedLinks, unreadable } = await copyFiles(root, tree, listed, options);
  warnings.push(...unreadableWarnings([...unopenedFolders(listing.stderr), ...unreadable]));
  if (tiedLinks.length > 0)
    warnings.push(
      `In the copy, these links still lead to your own files. Make them relative: ${listSome(tiedLinks.sort())}.`,
    );
  const ofIncluded = await copyIncluded(hub, repository, tree, included);

  await createScratchDirectory(gitDir, repository, 'bytes');
  const git = createGit(tree, call, { gitDir });
  await git(['update-index', '--add', '-z', '--stdin'], { input: joinNul(files.sort()) });
  const base = (await git(['write-tree'])).stdout.trim();
  await stopBorrowingObjects(git, gitDir, base);
  return { base, included, relocated: ofIncluded.relocated, warnings: [...warnings, ...ofIncluded.warnings] };
}

/** The copy of an ignored `cwd` would be empty, and nothing written there would reach the patch. */
async function assertNotIgnored({ root, git }: Repository, cwd: string): Promise<void> {
  const input = joinNul(pathsBelow(root, [cwd]).map((path) => `./${path}`));
  // Git does not count a folder with tracked files as ignored.
  if (!input || (await git(['check-ignore', '-z', '--stdin'], { input, allowFailure: true })).exitCode !== 0) return;
  throw new HubError(
    'not_a_git_repo',
    `The repository at ${root} ignores ${cwd}.`,
    'Run `git init` there, or write in place.',
  );
}
