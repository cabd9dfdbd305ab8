import { join, sep } from 'node:path';
import { foldName, isNtfsAlias } from '../../common/file-names.js';
import { isInside } from '../../common/paths.js';
import { locateRepository } from '../../git/locate.js';
import { displayPath, type BytePath } from '../byte-path.js';

const GIT_FOLDER_NAMES = ['.git', 'git~1'];

/**
 * Makes the test for paths that no patch may touch: outside `cwd`, in a git directory, in the hub's state folder, or by
 * an alias that hides from the user which file changes.
 */
export function forbiddenPathTest(cwd: string, stateDir: string): (path: BytePath) => boolean {
  const repository = locateRepository(cwd);
  // A git directory can have any name, if `.git` is a file or a link that points to it.
  const closed = [stateDir, ...(repository ? [repository.gitDir, repository.commonDir] : [])]
    .filter((folder) => !isInside(folder, cwd))
    .map(foldPath);
  return (bytePath) => {
    const path = displayPath(bytePath);
    const names = path.split(/[/\\]/);
    return (
      path.startsWith('/') ||
      names.some((name) => name === '..' || GIT_FOLDER_NAMES.includes(foldName(name))) ||
      names.some((name, index) => isNtfsAlias(join(cwd, ...names.slice(0, index)), name)) ||
      closed.some((folder) => foldPath(join(cwd, path)).startsWith(folder))
    );
  };
}

function foldPath(path: string): string {
  return path
    .split(sep)
    .map((name) => `${foldName(name)}/`)
    .join('');
}
