import { pathsBelow, toPosix } from '../../common/paths.js';
import { holdsSecrets } from '../../common/secret-files.js';
import { PROJECT_CONFIG_NAME, readProjectConfig } from '../../config/project-config.js';
import { isAtOrBelow } from '../../git/paths.js';
import type { Repository } from '../../git/repository.js';
import { splitNul } from '../../git/run-git.js';
import { realStateDir, type Hub } from '../../hub/hub.js';
import { listSome } from '../list-some.js';
import { copyFiles } from './copy-files.js';
import type { CopyContents } from './copy.js';

// The included paths are the ignored ones that a copy gets too, such as `node_modules`. The user's setting names them at
// any depth, and the project's file from the top. They always come from the checkout, and so does that file.

export async function findAndCopyIncluded(
  hub: Hub,
  repository: Repository,
  tree: string,
): Promise<Omit<CopyContents, 'base'>> {
  const project = readProjectConfig(repository.root);
  const listing = await repository.git([
    'ls-files',
    '-z',
    '--others',
    '--exclude-standard',
    '--ignored',
    '--directory',
  ]);
  const ignored = splitNul(listing.stdout).map((entry) => entry.replace(/\/$/, ''));
  const included = [...new Set([...namedByUser(hub, ignored), ...overlap(project.include, ignored)])];
  return { included, warnings: [...project.warnings, ...(await copyIncluded(hub, repository, tree, included))] };
}

/** Resolves to warnings. The repository is untrusted, so a path that only its file names brings no secrets along. */
export async function copyIncluded(
  hub: Hub,
  { root, call: { signal } }: Repository,
  tree: string,
  included: string[],
): Promise<string[]> {
  const isInState = stateFolderTest(hub, root);
  const trusted = new Set(namedByUser(hub, included));
  const secrets: string[] = [];
  await copyFiles(root, tree, [...trusted], { signal, skips: isInState });
  const skips = (path: string): boolean => {
    if (isInState(path) || isAtOrBelow(trusted, path)) return true;
    const isSecret = holdsSecrets(path) || path.split('/').some(holdsSecrets);
    if (isSecret) secrets.push(path);
    return isSecret;
  };
  await copyFiles(root, tree, included, { signal, skips });
  if (secrets.length === 0) return [];
  return [
    `Not copied, because ${PROJECT_CONFIG_NAME} cannot include what may hold secrets: ${listSome(secrets.sort())}. AGENT_WORKTREE_INCLUDE can.`,
  ];
}

/** Makes the test for paths in the hub's state folder, which may lie in the checkout and is never copied. */
export function stateFolderTest(hub: Hub, root: string): (path: string) => boolean {
  const stateFolder = new Set(pathsBelow(root, [realStateDir(hub)]));
  return (path) => isAtOrBelow(stateFolder, path);
}

function namedByUser({ settings }: Hub, ignored: string[]): string[] {
  const names = settings.worktreeInclude
    .map((path) => toPosix(path).replace(/^\.?\/+|\/+$/g, ''))
    .filter((path) => !path.split('/').includes('..'));
  return [...overlap(names, ignored), ...ignored.filter((path) => names.some((name) => path.endsWith(`/${name}`)))];
}

/** The ignored entries that lie in a wanted path, and the wanted paths that lie in an ignored folder. */
function overlap(wanted: string[], ignored: string[]): string[] {
  const among = (paths: string[], folders: Set<string>): string[] => paths.filter((path) => isAtOrBelow(folders, path));
  return [...among(ignored, new Set(wanted)), ...among(wanted, new Set(ignored))];
}
