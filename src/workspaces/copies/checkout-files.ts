import { pathsBelow, toPosix } from '../../common/paths.js';
import { isAtOrBelow } from '../../git/paths.js';
import type { Repository } from '../../git/repository.js';
import { splitNul } from '../../git/run-git.js';
import { realStateDir, type Hub } from '../../hub/hub.js';
import { copyFiles } from './copy-files.js';
import type { CopyContents } from './copy.js';

/** What `git ls-files --others` lists with `options`, less the hub's state folder, which may lie in the checkout. */
export async function listCheckout(hub: Hub, { root, git }: Repository, options: string[]): Promise<string[]> {
  const stateFolder = new Set(pathsBelow(root, [realStateDir(hub)]));
  const { stdout } = await git(['ls-files', '-z', '--others', '--exclude-standard', ...options]);
  return splitNul(stdout).filter((path) => !isAtOrBelow(stateFolder, path));
}

/** Copies the ignored paths of the checkout that a copy is to have too, such as `node_modules`. */
export async function copyIncluded(
  hub: Hub,
  repository: Repository,
  tree: string,
): Promise<Omit<CopyContents, 'base'>> {
  const ignored = await listCheckout(hub, repository, ['--ignored', '--directory']);
  const included = includedPaths(hub.settings.worktreeInclude, ignored);
  await copyFiles(repository.root, tree, included, repository.call.signal);
  return { included, warnings: [] };
}

/** The ignored entries that are, at any depth, one of `wanted`; and wanted paths that lie inside an ignored folder. */
function includedPaths(wanted: string[], ignored: string[]): string[] {
  const names = wanted
    .map((path) => toPosix(path).replace(/^\.?\/+|\/+$/g, ''))
    .filter((path) => !path.split('/').includes('..'));
  return ignored.flatMap((entry) => {
    const path = entry.replace(/\/$/, '');
    if (names.some((name) => path === name || path.endsWith(`/${name}`) || path.startsWith(`${name}/`))) return path;
    return names.filter((name) => name.startsWith(`${path}/`));
  });
}
