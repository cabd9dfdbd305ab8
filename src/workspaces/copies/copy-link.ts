import { readlinkSync, statSync, symlinkSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { asObject } from '../../common/json.js';
import { isInside, realPath } from '../../common/paths.js';

/**
 * Makes the link at `path` in `to`, and returns whether its text ties it to `from`. Unless it `keepsTarget`, such a link
 * leads to the same place in `to`. On Windows, pnpm and workspaces link packages by junctions, whose targets are always
 * absolute, and `npm link` goes through a global folder. Left as they are, those would lead into the user's checkout.
 */
export function copyLink(from: string, to: string, path: string, keepsTarget = false): boolean {
  const [source, link] = [join(from, path), join(to, path)];
  const written = readlinkSync(source);
  const named = resolve(dirname(source), written);
  const leavesFrom = isAbsolute(written) || !isInside(from, named);
  const place = leavesFrom
    ? [placeOf(named), realPath(source)].find((each) => each && isInside(from, each))
    : undefined;
  const moved = place === undefined ? named : join(to, relative(from, place));
  const target = leavesFrom && !keepsTarget ? moved : written;

  // Windows must be told the kind of a link, and cannot look at a target that is not copied yet.
  const isFolder = realPath(source) !== undefined && statSync(source).isDirectory();
  try {
    symlinkSync(target, link, isFolder ? 'dir' : 'file');
  } catch (error) {
    // A symlink takes a privilege there, and a junction does not.
    if (asObject(error).code !== 'EPERM' || (!isFolder && realPath(source) !== undefined)) throw error;
    symlinkSync(resolve(dirname(link), target), link, 'junction');
  }
  return place !== undefined;
}

/** The real path of the entry that `target` names, which may itself be a link or be missing. */
function placeOf(target: string): string {
  const parent = dirname(target);
  return parent === target ? target : join(realPath(parent) ?? placeOf(parent), basename(target));
}
