import { basename, join } from 'node:path';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { listDirectory } from '../common/files.js';
import { pathsBelow, relativePosix } from '../common/paths.js';
import { listIndex } from '../git/index-file.js';
import { isAtOrBelow } from '../git/paths.js';
import { findRepository, type Repository } from '../git/repository.js';
import { createGit, pathspec, splitNul, type Git, type GitCall } from '../git/run-git.js';
import { createScratchDirectory } from '../git/scratch.js';
import { snapshot } from '../git/snapshot.js';
import { diffTrees, type TreeDiff } from '../git/tree-diff.js';
import { executedLaterWarnings } from './executed-later/names.js';
import { watchExecutedLater } from './executed-later/scan.js';
import { statsOf } from './read-disk.js';

export interface Changes {
  /** Relative to the run's directory. */
  files: string[];
  /** Of the files that git covers. */
  diff?: TreeDiff;
  warnings?: string[];
}

export interface Watched {
  cwd: string;
  /** Where to make a scratch git directory. */
  gitDir: string;
  /** A real path. It may lie inside `cwd`, and the hub's own writes are no change. */
  stateDir: string;
}

/** By absolute path: what tells whether a file has changed, short of reading it. */
type Stamps = Map<string, string>;

export function changesBelow(cwd: string, root: string, diff: TreeDiff): Changes {
  return { files: diff.paths.map((path) => relativePosix(cwd, join(root, path))).sort(), diff };
}

/**
 * Notes the state of `cwd`, and returns the function that finds what has changed since. Files that git covers are
 * compared by content; the rest (ignored files, nested repositories, a folder outside git) by size and times.
 */
export async function watchForChanges(watched: Watched, call: GitCall): Promise<() => Promise<Changes>> {
  const findExecutedLater = await watchExecutedLater(watched, call);
  const findChanges = await watchFiles(watched, call);
  return async () => {
    const [{ files, diff }, executedLater] = [await findChanges(), await findExecutedLater()];
    const listed = new Set(files);
    const unlisted = executedLater.filter((path) => !isAtOrBelow(listed, path));
    return { files: [...files, ...unlisted].sort(), diff, warnings: executedLaterWarnings(executedLater) };
  };
}

async function watchFiles(watched: Watched, call: GitCall): Promise<() => Promise<Changes>> {
  const { cwd, stateDir } = watched;
  const inRepository = async (): Promise<(() => Promise<Changes>) | undefined> => {
    const repository = await findRepository(cwd, call);
    return repository && watchRepository(repository, watched);
  };
  // A repository that git cannot read is still a folder.
  const watcher = await inRepository().catch(() => call.signal?.throwIfAborted());
  if (watcher) return watcher;
  const before = await stampFiles([cwd], stateDir);
  return async () => ({ files: differing(cwd, before, await stampFiles([cwd], stateDir)).sort() });
}

async function watchRepository(
  repository: Repository,
  { cwd, gitDir, stateDir }: Watched,
): Promise<() => Promise<Changes>> {
  const { root } = repository;
  const within = pathsBelow(root, [cwd]);
  await createScratchDirectory(gitDir, repository, 'index');

  const observe = async (git: Git, leftOut: string[]): Promise<{ tree: string; stamps: Stamps }> => {
    const tree = await snapshot(git, { within, leftOut: new Set(pathsBelow(root, leftOut)) });
    const uncovered = (await listUncovered(git, within)).map((path) => join(root, path.replace(/\/$/, '')));
    return { tree, stamps: await stampFiles(uncovered, stateDir) };
  };

  const before = await observe(createGit(root, repository.call, { gitDir }), [stateDir]);
  return async () => {
    const uncancellable = createGit(root, { env: repository.call.env }, { gitDir });
    // An ignored file does not become a new one because the run edited .gitignore.
    const after = await observe(uncancellable, [stateDir, ...before.stamps.keys()]);
    const patchFile = join(gitDir, `${after.tree}.diff`);
    const { files, diff } = changesBelow(cwd, root, await diffTrees(uncancellable, before.tree, after.tree, patchFile));
    return { files: [...new Set([...files, ...differing(cwd, before.stamps, after.stamps)])].sort(), diff };
  };
}

/** After a snapshot, whatever is not in the index is ignored or a repository of its own. */
async function listUncovered(git: Git, within: string[]): Promise<string[]> {
  const others = splitNul((await git(['ls-files', '-z', '--others', '--directory', ...pathspec(within)])).stdout);
  const unseen = (await listIndex(git, within)).filter((entry) => entry.isSubmodule || entry.isAssumedUnchanged);
  return [...others, ...unseen.map(({ path }) => path)];
}

async function stampFiles(starts: string[], stateDir: string): Promise<Stamps> {
  const stamps: Stamps = new Map();
  const pending = [...starts];
  for (let path = pending.pop(); path !== undefined; path = pending.pop()) {
    const stats = path === stateDir ? undefined : statsOf(path);
    if (!stats) continue;
    if (!stats.isDirectory()) stamps.set(path, [stats.size, stats.mode, stats.mtimeMs, stats.ctimeMs].join());
    // An install would fill the list, so `node_modules` counts only when it is made or removed.
    else if (basename(path) === 'node_modules') stamps.set(path, 'folder');
    // An editor keeps writing in .git. What git would run there is watched by `watchExecutedLater`.
    else if (basename(path) !== '.git') {
      for (const name of listDirectory(path)) pending.push(join(path, name));
      await yieldToEventLoop();
    }
  }
  return stamps;
}

function differing(cwd: string, before: Stamps, after: Stamps): string[] {
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((path) => before.get(path) !== after.get(path))
    .map((path) => relativePosix(cwd, path));
}
