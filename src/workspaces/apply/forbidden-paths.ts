import { join } from 'node:path';
import { isInside } from '../../common/paths.js';
import { locateRepository } from '../../git/locate.js';
import { displayPath, type BytePath } from '../byte-path.js';

/** HFS+ ignores these characters when it compares names. */
const IGNORED_BY_HFS = /[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/gu;
/** NTFS also takes the short name, trailing dots and spaces, and a stream after a colon. */
const GIT_FOLDER_NAME = /^(?:\.git|git~1)[. ]*(?::[^]*)?$/i;

/** Makes the test for paths that no patch may touch: outside `cwd`, in a git directory, or in the hub's state folder. */
export function forbiddenPathTest(cwd: string, stateDir: string): (path: BytePath) => boolean {
  const repository = locateRepository(cwd);
  // A git directory can have any name, if `.git` is a file or a link that points to it.
  const closed = [stateDir, ...(repository ? [repository.gitDir, repository.commonDir] : [])]
    .filter((folder) => !isInside(folder, cwd))
    .map((folder) => folder.toLowerCase());
  return (bytePath) => {
    const path = displayPath(bytePath);
    const names = path.replace(IGNORED_BY_HFS, '').split(/[/\\]/);
    return (
      path.startsWith('/') ||
      names.some((name) => name === '..' || GIT_FOLDER_NAME.test(name)) ||
      closed.some((folder) => isInside(folder, join(cwd, path).toLowerCase()))
    );
  };
}
