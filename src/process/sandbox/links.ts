import { lstatSync, readlinkSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';

const MAX_LINKS = 40;

/**
 * Bubblewrap's options that make each of `paths` lead where it leads on the host: one for every symlink on the way
 * that the sandbox does not show already.
 */
export function linkOptions(paths: readonly string[], isVisible: (path: string) => boolean): string[] {
  const links = new Map(paths.flatMap(linksOnTheWay));
  return [...links].flatMap(([place, target]) => (isVisible(place) ? [] : ['--symlink', target, place]));
}

/** Each link's real place, and its target as it is written. */
function linksOnTheWay(path: string): [string, string][] {
  const links: [string, string][] = [];
  const names = path.split('/');
  let reached = '/';
  for (let name = names.shift(); name !== undefined && links.length < MAX_LINKS; name = names.shift()) {
    const place = join(reached, name);
    const target = linkTarget(place);
    if (target === undefined) reached = place;
    else {
      links.push([place, target]);
      names.unshift(...target.split('/'));
      if (isAbsolute(target)) reached = '/';
    }
  }
  return links;
}

function linkTarget(path: string): string | undefined {
  return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? readlinkSync(path) : undefined;
}
