import type { Dirent, Stats } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { ancestors, isInside, realPathOrGiven, relativePosix, toPosix } from '../../common/paths.js';
import { locateRepository } from '../../git/locate.js';
import type { GitCall } from '../../git/run-git.js';
import { PACKAGE_ROOT } from '../../package.js';
import { entriesOf, statsOf } from '../read-disk.js';
import { filesNamedByGitConfig } from './git-config.js';
import { scriptsNamedIn } from './named-scripts.js';
import { isExecutedLater } from './names.js';

/** Git works in any folder that holds these, whatever its name. */
const GIT_DIRECTORY_MARKS = [['HEAD'], ['objects', 'commondir'], ['refs', 'commondir']];
const GIT_SETTINGS = ['config', 'config.worktree', 'commondir'];
const NESTED_GIT_DIRECTORIES = ['modules', 'worktrees'];
const FOLDERS_BETWEEN_PAUSES = 100;

export interface ScannedDirectory {
  cwd: string;
  /** The hub's own state folder, which may lie in `cwd`. */
  stateDir: string;
}

/** Notes the files in `cwd` that will later run outside the sandbox, and returns the function that finds the changed ones. */
export async function watchExecutedLater(directory: ScannedDirectory, call: GitCall): Promise<() => Promise<string[]>> {
  const before = await scanExecutedLater(directory, call);
  return async () => {
    const after = await scanExecutedLater(directory, { env: call.env });
    return [...new Set([...before.keys(), ...after.keys()])].filter((path) => before.get(path) !== after.get(path));
  };
}

/** Those of `changed` that run later in `cwd`. It does not throw, since the change is already made. */
export async function executedLaterAmong(
  changed: string[],
  directory: ScannedDirectory,
  call: GitCall,
): Promise<string[]> {
  const scanned = changed.length > 0 ? await scanExecutedLater(directory, call).catch(() => undefined) : undefined;
  return changed.filter((path) => isExecutedLater(path) || scanned?.has(path));
}

/** Each file that runs later, by its path from `cwd`, with a stamp that differs after any write to it. */
async function scanExecutedLater({ cwd, stateDir }: ScannedDirectory, call: GitCall): Promise<Map<string, string>> {
  const found = new Map<string, string>();
  const pending: { folder: string; takeAll: boolean }[] = [{ folder: cwd, takeAll: false }];
  const takenFolders = new Set<string>();
  const searched = new Set<string>();
  const root = locateRepository(cwd)?.root ?? cwd;

  /** Takes a file, or all in a folder. What a link leads to runs under the link's name, so it is taken too. */
  const take = (path: string): void => {
    const real = realPathOrGiven(path);
    const [own, target] = [statsOf(path), statsOf(real)];
    if (target?.isDirectory() && isInside(cwd, real) && !takenFolders.has(real) && real !== cwd) {
      takenFolders.add(real);
      pending.push({ folder: real, takeAll: basename(path) !== '.git' });
    }
    if (!own || own.isDirectory() || path.endsWith('.sample')) return;
    const stamp = [own, target].map((stats) => (stats?.isDirectory() ? stats.ino : stampOf(stats))).join();
    for (const each of target?.isDirectory() ? [path] : [path, real])
      if (isInside(cwd, each)) found.set(relativePosix(cwd, each), stamp);
    if (target && !searched.has(real)) {
      searched.add(real);
      // A project's settings lie in its folder, or in a hidden folder there.
      scriptsNamedIn(path, [root, dirname(path), dirname(dirname(path))]).forEach(takeFile);
    }
  };
  const takeFile = (path: string): void => {
    if (!statsOf(realPathOrGiven(path))?.isDirectory()) take(path);
  };
  const takeFilesIn = (folder: string): void => entriesOf(folder).forEach(({ name }) => takeFile(join(folder, name)));

  const named = await filesNamedByGitConfig(cwd, call);
  new Set(named.files).forEach(takeFile);
  // Hooks and settings above `cwd` can link to a file in it, or name one.
  named.hookFolders.forEach(takeFilesIn);
  for (const folder of ancestors(cwd).filter((each) => each !== cwd && isInside(root, each))) {
    for (const { name } of entriesOf(folder)) {
      if (isExecutedLater(name)) takeFile(join(folder, name));
      else if (isExecutedLater(`${name}/settings.json`)) takeFilesIn(join(folder, name));
    }
  }
  for (const path of [...named.hookFolders, join(PACKAGE_ROOT, '.env'), join(PACKAGE_ROOT, 'dist')]) take(path);

  for (let count = 1, next = pending.pop(); next; count++, next = pending.pop()) {
    if (count % FOLDERS_BETWEEN_PAUSES === 0) await yieldToEventLoop(undefined, { signal: call.signal });
    const { folder, takeAll } = next;
    const entries = folder === stateDir ? [] : entriesOf(folder);
    const names = new Set(entries.map(({ name }) => name));
    const isGitDirectory = GIT_DIRECTORY_MARKS.every((marks) => marks.some((name) => names.has(name)));
    if (isGitDirectory || basename(folder) === '.git') {
      for (const name of [...GIT_SETTINGS, 'hooks']) take(join(folder, name));
      if (basename(folder) === '.git') {
        for (const name of NESTED_GIT_DIRECTORIES) pending.push({ folder: join(folder, name), takeAll: false });
        continue;
      }
    }
    for (const entry of entries) {
      const path = join(folder, entry.name);
      if (entry.name === 'node_modules') take(join(path, '.bin'));
      else if (isGitDirectory && ['objects', 'refs', 'logs'].includes(entry.name)) continue;
      else if (entry.isDirectory()) pending.push({ folder: path, takeAll });
      else if (takeAll || hasExecutedName(cwd, path, entry)) take(path);
    }
  }
  return found;
}

/** The name of `cwd` itself counts, and a link may stand in for a whole folder of settings. */
function hasExecutedName(cwd: string, path: string, entry: Dirent): boolean {
  const name = toPosix(join(basename(cwd), path.slice(cwd.length)));
  // The settings of a nested git directory are taken by name, and the rest of it changes with every commit.
  if (name.includes('/.git/')) return false;
  return isExecutedLater(name) || (entry.isSymbolicLink() && isExecutedLater(`${name}/settings.json`));
}

function stampOf(stats: Stats | undefined): string {
  return stats ? [stats.ino, stats.size, stats.mode, stats.mtimeMs, stats.ctimeMs].join() : '';
}
