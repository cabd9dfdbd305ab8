// Where the instructions of a CLI lie, and which of them a run may be given.
import { existsSync, lstatSync } from 'node:fs';
import { dirname, join, parse, resolve } from 'node:path';
import { listDirectory } from '../common/files.js';
import { isInside, realPath, realPathOrGiven, toPosix } from '../common/paths.js';
import { holdsSecrets } from '../common/secret-files.js';
import { isInsideAny } from '../policy/allowlist.js';
import type { Task } from './agent.js';
import type { ReadTest } from './instruction-reader.js';
import { checkoutPath, projectOf, workPath, type Project } from './project.js';
import { matchesWildcard } from './wildcard.js';

const MAX_LISTED_FOLDERS = 2000;
const MAX_MATCHES = 2000;
const MAX_GLOB_PARTS = 64;
const UNSEARCHED = ['.git', 'node_modules'];

/** A project may bring in nothing from outside the roots, no secret, and nothing that the CLI's rules deny. */
export function projectReadTest(task: Task, isDenied: (path: string) => boolean): ReadTest {
  const project = projectOf(task);
  const { root, workRoot } = project;
  return (path) => {
    if (holdsSecrets(toPosix(path)) || /\/\.git\//i.test(toPosix(path))) return false;
    if (!isInside(workRoot, path)) {
      const isConcealed = task.concealed !== undefined && isInside(task.concealed.folder, path);
      return isInsideAny(task.roots, path) && !isConcealed && !isDenied(path);
    }
    const original = checkoutPath(project, path);
    // A worktree is a root as a whole, also where only a part of its repository is one.
    const roots = workRoot === root ? task.roots : task.roots.filter((each) => each !== workRoot);
    const isAllowed = isInsideAny([...roots, task.cwd], path) || isInsideAny(roots, original);
    return isAllowed && !isDenied(original);
  };
}

/** A file of the user's own may be a link to anywhere, and import what lies beside it. */
export function userReadTest(file: string): ReadTest {
  const folders = [dirname(file), dirname(realPathOrGiven(file))].flatMap((folder) => realPath(folder) ?? []);
  return (path) => isInsideAny(folders, path) && !holdsSecrets(toPosix(path));
}

/** The run's copy of a path in the checkout. A file that git ignores, as personal instructions are, has none. */
export function copyOrOriginal(project: Project, path: string): string {
  const copy = workPath(project, path);
  return isInside(project.root, path) && existsSync(copy) ? copy : path;
}

/** What `glob` names from `folder`, with `*`, `?` and `**`. The search is bounded, and `**` follows no link. */
export function expandGlob(folder: string, glob: string): string[] {
  const listings = new Map<string, string[]>();
  const namesIn = (path: string): string[] => {
    if (!listings.has(path) && listings.size < MAX_LISTED_FOLDERS) listings.set(path, listDirectory(path).sort());
    return listings.get(path) ?? [];
  };
  const withSubfolders = (paths: string[]): string[] => {
    // A set's iterator also visits what is added on the way.
    const found = new Set(paths);
    for (const path of found) {
      const names = namesIn(path).filter((name) => !UNSEARCHED.includes(name) && isFolder(join(path, name)));
      for (const name of names) found.add(join(path, name));
    }
    return [...found];
  };
  const step = (path: string, part: string): string[] => {
    if (!/[*?]/.test(part)) return [resolve(path, part)];
    return namesIn(path).flatMap((name) => (matchesWildcard(part, name) ? join(path, name) : []));
  };
  const { root } = parse(glob);
  const parts = glob.slice(root.length).split(/[\\/]/);
  if (parts.length > MAX_GLOB_PARTS) return [];
  return parts.reduce(
    (paths, part) =>
      (part === '**' ? withSubfolders(paths) : [...new Set(paths.flatMap((path) => step(path, part)))]).slice(
        0,
        MAX_MATCHES,
      ),
    [resolve(folder, root)],
  );
}

function isFolder(path: string): boolean {
  try {
    return lstatSync(path).isDirectory();
  } catch {
    return false;
  }
}
