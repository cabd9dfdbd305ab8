import { unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { relativePosix } from '../../common/paths.js';
import { setIndexEntries, treeOfIndex } from '../../git/index-file.js';
import { locateRepository } from '../../git/locate.js';
import { findRepository } from '../../git/repository.js';
import { createGit, joinNul, splitNul, type Git } from '../../git/run-git.js';
import { createScratchDirectory } from '../../git/scratch.js';
import { snapshot } from '../../git/snapshot.js';
import type { Hub } from '../../hub/hub.js';
import { withTempDirectory } from '../../process/temp-directory.js';
import { absolutePath, displayPath, lstatBelow, type BytePath } from '../byte-path.js';
import { gitMode, listEdits, pathsOf, type Edit } from '../edits.js';
import { worktreePaths, type Worktree } from './store.js';

// A worktree begins with the user's uncommitted work, which `git checkout .` or `git clean` there removes along with
// the agent's. That must not count as an edit, or an apply would remove the same work from the user's own checkout.

/** More would make too long a command line, so the whole worktree is read. */
const MAX_NAMED_PATHS = 100;

/** The edits from the starting state by which a person, and not the agent, deleted a file or reset it to the last commit. */
export async function findLostFiles(
  hub: Hub,
  git: Git,
  worktree: Worktree,
  { tip, now }: { tip: string; now: string },
): Promise<Edit[]> {
  const { base } = worktree;
  const byHand = new Set(pathsOf(await listEdits(git, tip, now)));
  const sourcesOfRenames = async (tree: string, counts: (target: string) => boolean): Promise<string[]> =>
    (await listEdits(git, base, tree, { renames: true })).flatMap(({ before, after }) =>
      before && after && before.path !== after.path && counts(after.path) ? before.path : [],
    );
  // A file that the agent only moved is lost too if its new name was deleted by hand.
  const moved = new Set(await sourcesOfRenames(tip, (target) => byHand.has(target)));
  for (const source of await sourcesOfRenames(now, () => true)) moved.delete(source);

  const edits = await listEdits(git, base, now);
  const rewritten = edits.flatMap(({ before, after }) =>
    after && byHand.has(after.path) && before?.id !== after.id ? after.path : [],
  );
  const reset = await findResetFiles(hub, worktree, rewritten);
  return edits.filter(({ before, after }) =>
    after ? reset.has(after.path) : before && (byHand.has(before.path) || moved.has(before.path)),
  );
}

/** Those of `paths` that git, with its line endings and filters, takes to be as in the commit on which the worktree began. */
async function findResetFiles(
  hub: Hub,
  { id, root, head = 'HEAD' }: Worktree,
  paths: BytePath[],
): Promise<Set<BytePath>> {
  const { tree } = worktreePaths(hub.settings.stateDir, id);
  if (paths.length === 0) return new Set();
  // The worktree's `.git` leads nowhere once the checkout has moved.
  const top = locateRepository(tree)?.root === tree ? tree : root;
  const repository = await findRepository(top, { env: hub.env });
  if (repository?.root !== top) return new Set();
  const { exitCode, stdout } = await repository.git(['rev-parse', '--verify', `${head}^{tree}`], {
    allowFailure: true,
  });
  if (exitCode !== 0) return new Set();
  const committed = stdout.trim();
  return withTempDirectory(async (gitDir) => {
    await createScratchDirectory(gitDir, repository, 'index');
    const git = createGit(tree, repository.call, { gitDir });
    const present = await snapshot(git, { within: paths.length <= MAX_NAMED_PATHS ? paths.map(displayPath) : [] });
    const changed = new Set(pathsOf(await listEdits(git, committed, present)));
    const names = (await git(['ls-tree', '-r', '-z', '--name-only', committed])).stdoutBytes.toString('latin1');
    const tracked = new Set(splitNul(names));
    return new Set(paths.filter((path) => tracked.has(path) && !changed.has(path)));
  });
}

/** Those of `edits` whose file began as uncommitted work, of which git has no copy. */
export async function ofUncommittedFiles(hub: Hub, { root, head = 'HEAD' }: Worktree, edits: Edit[]): Promise<Edit[]> {
  if (edits.length === 0) return [];
  const repository = await findRepository(root, { env: hub.env });
  const listing = await repository?.git(['ls-tree', '-r', '-z', head], { allowFailure: true });
  const entries = splitNul(listing?.stdoutBytes.toString('latin1') ?? '');
  const committed = new Set(entries.map((entry) => entry.replace(/^\d+ \w+ /, '')));
  return edits.filter(({ before }) => before && !committed.has(`${before.id}\t${before.path}`));
}

/** Takes `edits` back in the index, and resolves to its tree. */
export async function resetInIndex(git: Git, edits: readonly Edit[]): Promise<string> {
  const entries = edits.map(({ before, after }) =>
    before ? `${gitMode(before)} ${before.id}\t${before.path}` : `0 ${after?.id ?? ''}\t${after?.path ?? ''}`,
  );
  await setIndexEntries(git, entries);
  return treeOfIndex(git);
}

/** Takes `edits` back in the files below `folder`, after `resetInIndex`. */
export async function resetFiles(git: Git, folder: string, edits: readonly Edit[]): Promise<void> {
  for (const { before, after } of edits)
    if (!before && after && lstatBelow(folder, after.path)) unlinkSync(absolutePath(folder, after.path));
  const input = Buffer.from(joinNul(edits.flatMap(({ before }) => before?.path ?? [])), 'latin1');
  await git(['checkout-index', '--force', '--index', '-z', '--stdin'], { input });
}

export function listEditedPaths({ root, cwd }: Worktree, edits: readonly Edit[]): string {
  return pathsOf(edits)
    .map((path) => relativePosix(cwd, join(root, displayPath(path))))
    .join(', ');
}
