import { lstatSync } from 'node:fs';
import { join, relative } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import { listDirectory } from '../../common/files.js';
import { toPosix } from '../../common/paths.js';
import { findRepository, type Repository } from '../../git/repository.js';
import { createGit, listSubmodules, pathspec, splitNul, type GitCall } from '../../git/run-git.js';
import { createScratchDirectory, snapshot } from '../../git/scratch.js';
import { diffTrees, type TreeDiff } from '../../git/tree-diff.js';

export interface Changes {
  /** Relative to the run's directory. */
  files: string[];
  /** Of the files that git covers. */
  diff?: TreeDiff;
}

/** Installs and git's own writes would drown the list. */
const UNWATCHED = new Set(['.git', 'node_modules']);

export function changesBelow(cwd: string, root: string, diff: TreeDiff): Changes {
  return { files: diff.paths.map((path) => toPosix(relative(cwd, join(root, path)))).sort(), diff };
}

/**
 * Notes the state of `cwd`, and returns the function that finds what has changed since. Files that git covers are
 * compared by content; the rest (ignored files, nested repositories, a folder outside git) by size and times.
 */
export async function watchForChanges(cwd: string, gitDir: string, call: GitCall): Promise<() => Promise<Changes>> {
  const inRepository = async (): Promise<(() => Promise<Changes>) | undefined> => {
    const repository = await findRepository(cwd, call);
    return repository && watchRepository(repository, cwd, gitDir);
  };
  // A repository that git cannot read is still a folder.
  const watcher = await inRepository().catch(() => call.signal?.throwIfAborted());
  if (watcher) return watcher;
  const before = await stampFiles([cwd]);
  return async () => ({ files: differing(cwd, before, await stampFiles([cwd])).sort() });
}

async function watchRepository(repository: Repository, cwd: string, gitDir: string): Promise<() => Promise<Changes>> {
  const { root } = repository;
  const within = cwd === root ? [] : [toPosix(relative(root, cwd))];
  await createScratchDirectory(gitDir, repository, 'index');
  const uncancellable = createGit(root, { env: repository.call.env }, { gitDir });

  const observe = async (git = uncancellable): Promise<{ tree: string; stamps: Map<string, string> }> => {
    const tree = await snapshot(git, within);
    // After the snapshot, whatever is not in the index is ignored or a repository of its own.
    const { stdout } = await git(['ls-files', '--others', '--directory', '-z', ...pathspec(within)]);
    const uncovered = [...splitNul(stdout), ...(await listSubmodules(git, within))];
    return { tree, stamps: await stampFiles(uncovered.map((path) => join(root, path))) };
  };

  const before = await observe(createGit(root, repository.call, { gitDir }));
  return async () => {
    const after = await observe();
    const { files, diff } = changesBelow(cwd, root, await diffTrees(uncancellable, before.tree, after.tree));
    return { files: [...new Set([...files, ...differing(cwd, before.stamps, after.stamps)])].sort(), diff };
  };
}

async function stampFiles(starts: string[]): Promise<Map<string, string>> {
  const stamps = new Map<string, string>();
  const pending = starts.filter((path) => !/[\\/]node_modules[\\/]$/.test(path));
  for (let path = pending.pop(); path !== undefined; path = pending.pop()) {
    const stats = lstatOrNothing(path);
    if (stats?.isDirectory()) {
      for (const name of listDirectory(path)) if (!UNWATCHED.has(name)) pending.push(join(path, name));
      await breathe();
    } else if (stats) stamps.set(path, [stats.size, stats.mode, stats.mtimeMs, stats.ctimeMs].join());
  }
  return stamps;
}

function lstatOrNothing(path: string): ReturnType<typeof lstatSync> {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}

function differing(cwd: string, before: Map<string, string>, after: Map<string, string>): string[] {
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((path) => before.get(path) !== after.get(path))
    .map((path) => toPosix(relative(cwd, path)));
}
