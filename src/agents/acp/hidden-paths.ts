import { readlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, normalize, resolve } from 'node:path';
import { HubError } from '../../common/errors.js';
import { ancestors, isInside, realPath, realPathOrGiven } from '../../common/paths.js';
import type { Declaration } from '../../config/declared-agents.js';
import type { Task } from '../agent.js';
import { projectOf, workPath } from '../project.js';

/** The repository's config for the agent, in each folder from the project's top down to the task's directory. */
export function hiddenPaths({ name, hide }: Declaration, task: Task): string[] {
  const project = projectOf(task);
  const { workRoot, folders } = project;
  const instructions = task.skipsProjectInstructions ? ['AGENTS.md', `${name.toUpperCase()}.md`] : [];
  // In the home folder, these names are the user's own config.
  const home = realPath(homedir());
  return folders
    .map((folder) => workPath(project, folder))
    .filter((folder) => folder !== home)
    .flatMap((folder) => [...hide, ...instructions].map((each) => resolve(folder, each)))
    .map((path) => {
      const link = ancestors(path).find(
        (each) => isInside(workRoot, each) && isUnhideableLink(each, workRoot, task.cwd),
      );
      if (link === undefined) return path;
      const message = `${link} is a link that does not lead straight to a file or folder of the project, so it cannot be hidden from ${name}.`;
      throw new HubError('sandbox_unavailable', message, 'Remove that link, or use a built-in agent.');
    });
}

/** A mount covers a link's target. By way of /proc, a link could have another target in the sandbox than it has here. */
function isUnhideableLink(path: string, workRoot: string, cwd: string): boolean {
  let written: string;
  try {
    written = readlinkSync(path).replace(/^\.\//, '');
  } catch {
    return false;
  }
  const target = resolve(realPathOrGiven(dirname(path)), written);
  const isDirect = normalize(written) === written && realPath(path) === target;
  return !isDirect || !isInside(workRoot, target) || isInside(target, cwd);
}
