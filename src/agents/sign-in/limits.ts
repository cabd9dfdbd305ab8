import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { isInside, realPathOrGiven } from '../../common/paths.js';
import type { Cli, Task } from '../agent.js';
import { projectOf } from '../project.js';

/** Each holds much that has nothing to do with one CLI's login. */
const SHARED_IN_HOME = ['.config', '.cache', '.local/share', '.local/state', '.ssh'];

/** Tests on real paths, for what a name in a setting never opens. */
export interface SignInLimits {
  /** The project is hostile, so what its files and links name is not followed. */
  isInProject(path: string): boolean;
  /** The folder is, or holds, the home folder, the project, or another that many programs share. */
  isTooWide(path: string): boolean;
}

export function signInLimits(task: Task, { env, stateDir }: Cli): SignInLimits {
  const real = (path: string): string => realPathOrGiven(path);
  const home = real(homedir());
  const { root, workRoot } = projectOf(task);
  // A home folder that is itself a repository holds the user's own settings, and not a stranger's.
  const projects = [root, workRoot].filter((folder) => !isInside(folder, home));
  const shared = [
    ...[home, root, stateDir, tmpdir(), '/tmp', `/run/user/${String(process.getuid?.())}`],
    ...SHARED_IN_HOME.map((name) => join(home, name)),
    ...Object.entries(env).flatMap(([name, value]) => (/^XDG_\w+_(?:HOME|DIR)$/.test(name) && value) || []),
  ].map(real);
  return {
    isInProject: (path) => projects.some((folder) => isInside(folder, path)),
    isTooWide: (path) => shared.some((folder) => isInside(path, folder)),
  };
}
