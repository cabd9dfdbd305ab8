import { isAbsolute } from 'node:path';
import { ancestors, isInside, realPath } from '../../common/paths.js';
import type { Access } from './access.js';

export interface WriteRule {
  path: string;
  real: string;
  writable: boolean;
}

/** The writable and protected paths in the order to apply them: outermost first, and protection last on a tie. */
export function writeRules(access: Pick<Access, 'writable' | 'protected'>): WriteRule[] {
  const rulesFor = (paths: string[], writable: boolean): WriteRule[] =>
    [...new Set(paths)].flatMap((path) => {
      const real = realPath(path);
      return real === undefined ? [] : { path, real, writable };
    });
  // A relative path would be taken from the hub's working directory, which is often the project.
  const grants = rulesFor(
    access.writable.filter((path) => isAbsolute(path)),
    true,
  );
  const isGranted = (path: string): boolean => grants.some(({ real }) => isInside(real, path));
  // Any other path is read-only already, and a mount would make it visible.
  const exceptions = rulesFor(access.protected, false).filter(({ real }) => isGranted(real));
  const outermostFirst = (rules: WriteRule[]): WriteRule[] => rules.toSorted((a, b) => a.real.length - b.real.length);
  const rules = outermostFirst([...grants, ...exceptions]);

  // A folder above a protected path could be renamed, and a look-alike put in its place. A mount point cannot.
  const pinned = exceptions
    .flatMap(({ real }) => ancestors(real).slice(1))
    .filter((folder) => {
      const deciding = rules.findLast(({ real }) => isInside(real, folder));
      return deciding?.writable === true && deciding.real !== folder;
    });
  return outermostFirst([...rules, ...rulesFor(pinned, true)]);
}
