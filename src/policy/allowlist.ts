import { statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { HubError } from '../common/errors.js';
import { expandHome, isInside, realPath } from '../common/paths.js';
import { pathMistake } from '../config/path-setting.js';

/** The roots that exist now. They are resolved on every call, since a root may be a symlink that moves. */
export function resolveRoots(allowedRoots: readonly string[]): string[] {
  return allowedRoots
    .map(expandHome)
    .filter((root) => isAbsolute(root))
    .flatMap((root) => realPath(root) ?? []);
}

export function isInsideAny(roots: readonly string[], path: string): boolean {
  return roots.some((root) => isInside(root, path));
}

/** The real path of `cwd`, if it is a directory inside an allowed root. */
export function authorizeDirectory(allowedRoots: readonly string[], cwd: string): string {
  if (cwd.trim() === '' || cwd.includes('\0')) throw new HubError('invalid_cwd', 'cwd is blank or is not a path.');
  if (!isAbsolute(cwd)) throw new HubError('cwd_not_absolute', `cwd must be an absolute path, but is "${cwd}".`);
  if (allowedRoots.length === 0) throw new HubError('no_allowed_roots', 'AGENT_ALLOWED_ROOTS is empty.');

  const real = realPath(cwd);
  if (real === undefined || !statSync(real).isDirectory()) {
    throw new HubError('cwd_not_found', `There is no directory at ${cwd}.`);
  }
  if (!isInsideAny(resolveRoots(allowedRoots), real)) {
    const roots = allowedRoots.map((root) =>
      resolveRoots([root]).length ? root : `${root} (${pathMistake(root) ?? 'missing or not absolute'})`,
    );
    throw new HubError('cwd_outside_allowed', `${cwd} is outside the allowed roots: ${roots.join(', ')}.`);
  }
  return real;
}
