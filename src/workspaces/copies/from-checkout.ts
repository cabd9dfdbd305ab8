import { HubError } from '../../common/errors.js';
import { pathsBelow } from '../../common/paths.js';
import type { ProjectConfig } from '../../config/project-config.js';
import { alsoBorrow } from '../../git/alternates.js';
import { setIndexEntries } from '../../git/index-file.js';
import { SUBMODULE_MODE } from '../../git/modes.js';
import { isAtOrBelow } from '../../git/paths.js';
import type { Repository } from '../../git/repository.js';
import { createGit, joinNul, splitNul, unopenedFolders, type Git } from '../../git/run-git.js';
import { createScratchDirectory } from '../../git/scratch.js';
import type { Hub } from '../../hub/hub.js';
import { displayPath, type BytePath } from '../byte-path.js';
import { listSome } from '../list-some.js';
import { copyFiles } from './copy-files.js';
import type { CopyContents, CopyPaths } from './copy.js';
import { copyIncluded, findIncluded, stateFolderMatcher, unreadableWarnings } from './included.js';
import { stopBorrowingObjects } from './own-objects.js';

/** The user's working tree as it is now. */
export interface CheckoutSource {
  from: 'checkout';
  repository: Repository;
  cwd: string;
  /** Takes the place of the checkout's project file. */
  project?: ProjectConfig;
  /** Files that the starting state has in another version, and a folder of git objects that holds those. */
  replaced?: { files: Replacement[]; objects: string };
  /** What git shows as checked out in the copy. HEAD by default. */
  commit?: string;
}

/** An entry of a git tree. A mode of zero removes the file. */
export interface Replacement {
  path: BytePath;
  mode: string;
  id: string;
}

/** The files are copied, not checked out, so that uncommitted work, line endings and filtered files arrive exactly. */
export async function fillFromCheckout(
  hub: Hub,
  repository: Repository,
  { cwd, project, replaced }: CheckoutSource,
  { tree, gitDir }: CopyPaths,
): Promise<CopyContents> {
  const { root, call } = repository;
  await assertNotIgnored(repository, cwd);
  const listing = await repository.git(['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  const listed = splitNul(listing.stdout);
  const { included, warnings } = await findIncluded(hub, repository, listed, project);
  const [isInState, includedSet] = [stateFolderMatcher(hub, root), new Set(included)];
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
  if (replaced?.files.length) {
    alsoBorrow(gitDir, replaced.objects);
    await replaceFiles(git, replaced.files);
  }
  const base = (await git(['write-tree'])).stdout.trim();
  await stopBorrowingObjects(git, gitDir, base);
  // An overlay on an included folder would hide the starting state's own files in there.
  const mayOverlay = !replaced?.files.some(({ path }) => isAtOrBelow(includedSet, displayPath(path)));
  const relocated = mayOverlay ? ofIncluded.relocated : undefined;
  return { base, included, relocated, warnings: [...warnings, ...ofIncluded.warnings] };
}

/** Git writes the files, and so follows no link. A submodule stays as the checkout has it. */
async function replaceFiles(git: Git, files: Replacement[]): Promise<void> {
  const writeTree = async (): Promise<string> => (await git(['write-tree'])).stdout.trim();
  const present = await writeTree();
  // Removals come first, since a folder may take the place of a file.
  const entries = files
    .filter(({ mode }) => mode !== SUBMODULE_MODE)
    .sort((a, b) => Number(a.mode) - Number(b.mode))
    .map(({ mode, id, path }) => `${mode} ${id}\t${path}`);
  await setIndexEntries(git, entries);
  const wanted = await writeTree();
  // Only with the present files in the index does git remove those that are not wanted.
  await git(['read-tree', '--reset', present]);
  await git(['read-tree', '--reset', '-u', wanted]);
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
