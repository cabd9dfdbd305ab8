// Where the instructions of a CLI lie, and which of them a run may be given.
import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { isInside, realPath, realPathOrGiven, toPosix } from '../common/paths.js';
import { holdsSecrets } from '../common/secret-files.js';
import { isInsideAny } from '../policy/allowlist.js';
import type { Task } from './agent.js';
import { expandGlob } from './expand-glob.js';
import { isSecretOrInGit, type ReadCheck } from './instruction-reader.js';
import { checkoutPath, projectOf, workPath, type Project } from './project.js';

/** A project may bring in nothing from outside the roots, no secret, and nothing that the CLI's rules deny. */
export function projectReadCheck(task: Task, isDenied: (path: string) => boolean): ReadCheck {
  const project = projectOf(task);
  const { root, workRoot } = project;
  return (path) => {
    if (isSecretOrInGit(path)) return 'secret';
    if (!isInside(workRoot, path)) {
      const isConcealed = task.concealed !== undefined && isInside(task.concealed.folder, path);
      if (!isInsideAny(task.roots, path) || isConcealed) return 'outside_roots';
      return isDenied(path) ? 'denied' : 'allowed';
    }
    const original = checkoutPath(project, path);
    // A worktree is a root as a whole, also where only a part of its repository is one.
    const roots = workRoot === root ? task.roots : task.roots.filter((each) => each !== workRoot);
    if (!isInsideAny([...roots, task.cwd], path) && !isInsideAny(roots, original)) return 'outside_roots';
    return isDenied(original) ? 'denied' : 'allowed';
  };
}

/** A file of the user's own may be a link to anywhere, and import what lies beside it. */
export function userReadCheck(file: string): ReadCheck {
  const folders = [dirname(file), dirname(realPathOrGiven(file))].flatMap((folder) => realPath(folder) ?? []);
  return (path) => {
    if (!isInsideAny(folders, path)) return 'outside_own_folder';
    return holdsSecrets(toPosix(path)) ? 'secret' : 'allowed';
  };
}

/** The run's copy of a path in the checkout. A file that git ignores, as personal instructions are, has none. */
export function copyOrOriginal(project: Project, path: string): string {
  const copy = workPath(project, path);
  return isInside(project.root, path) && existsSync(copy) ? copy : path;
}

/** What `glob` names from a folder of the checkout, each file as `copyOrOriginal` gives it. */
export function expandInProject(project: Project, folder: string, glob: string, onLimit?: () => void): string[] {
  const found = [...new Set([copyOrOriginal(project, folder), folder])].flatMap((each) =>
    expandGlob(each, glob, onLimit),
  );
  return [...new Set(found.map((path) => copyOrOriginal(project, path)))];
}
