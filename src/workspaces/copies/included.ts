import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { pathsBelow, realPath, toPosix } from '../../common/paths.js';
import { holdsSecrets } from '../../common/secret-files.js';
import { PROJECT_CONFIG_NAME, readProjectConfig, type ProjectConfig } from '../../config/project-config.js';
import { isAtOrBelow, outermost } from '../../git/paths.js';
import type { Repository } from '../../git/repository.js';
import { pathspec, splitNul } from '../../git/run-git.js';
import { realStateDir, type Hub } from '../../hub/hub.js';
import { pathFolders } from '../../process/find-program.js';
import { listSome } from '../list-some.js';
import { checkoutInstallWarnings, findCheckoutInstalls } from './checkout-installs.js';
import { copyFiles } from './copy-files.js';
import type { CopyContents } from './copy.js';
import { isVirtualEnvironment } from './python-environments.js';
import { relocate } from './relocate.js';
import { placeInCopy } from './variables.js';

// The included paths are the ignored ones that a copy gets too, such as `node_modules`. The user's setting names them at
// any depth, and the project's file from the top. They always come from the checkout, and by default so does that file.

/** What an editable install writes in the project itself: its version and its entry points. */
const INSTALL_METADATA = /\.egg-info$|\/_*version_*\.py$/;
/** The instructions that Codex and Copilot CLI read by themselves, which people often keep out of git. */
const INSTRUCTION_FILE = /(?:^|\/)(?:AGENTS(?:\.override)?|CLAUDE|GEMINI|\.github\/copilot-instructions)\.md$/;
/** A package that pnpm installed by copying a folder of the project. */
const INJECTED_PACKAGE =
  /(?:^|\/)node_modules\/\.pnpm\/[^/]*file\+(?![^/]*\.tgz)[^/]+\/node_modules\/((?:@[^/]+\/)?[^/]+)\/package\.json$/;

/** `listed` holds the files that git does not ignore. */
export async function findIncluded(
  hub: Hub,
  repository: Repository,
  listed: string[],
  project: ProjectConfig = readProjectConfig(repository.root),
): Promise<Pick<CopyContents, 'included' | 'warnings'>> {
  // A project file that was not read from the checkout knows nothing of its links.
  const wanted = project.include.filter(
    (path) => realPath(join(repository.root, path)) === join(repository.root, path),
  );
  const args = ['ls-files', '-z', '--others', '--exclude-standard', '--ignored', '--directory'];
  const ignored = splitNul((await repository.git(args)).stdout).map((entry) => entry.replace(/\/$/, ''));
  const wantsPython = wantedNames(hub).includes('.venv');
  const environments = await untrackedEnvironments(repository, [...listed, ...(wantsPython ? ignored : [])], ignored);
  const metadata = environments.length > 0 ? ignored.filter((path) => INSTALL_METADATA.test(path)) : [];
  const instructions = ignored.filter((path) => INSTRUCTION_FILE.test(path));
  const automatic = [...environments, ...metadata, ...instructions];
  const included = [...namedByUser(hub, ignored), ...automatic, ...overlap(wanted, ignored)];
  const whole = new Set(environments);
  const isListedAnyway = (path: string): boolean => isAtOrBelow(whole, posix.dirname(path));
  return { included: [...new Set(included)].filter((path) => !isListedAnyway(path)), warnings: project.warnings };
}

/** The repository is untrusted, so a path that only its file names brings no secrets along. */
export async function copyIncluded(
  hub: Hub,
  { root, call: { signal } }: Repository,
  tree: string,
  included: string[],
): Promise<Pick<CopyContents, 'relocated' | 'warnings'>> {
  const isInState = stateFolderMatcher(hub, root);
  const environments = included.filter((path) => isVirtualEnvironment(join(root, path)));
  const trusted = new Set([...namedByUser(hub, included), ...environments]);
  const secrets: string[] = [];
  const first = await copyFiles(root, tree, outermost([...trusted]), { signal, skips: isInState });
  const skips = (path: string): boolean => {
    if (isInState(path) || isAtOrBelow(trusted, path)) return true;
    const isSecret = holdsSecrets(path) || path.split('/').some(holdsSecrets);
    if (isSecret) secrets.push(path);
    return isSecret;
  };
  const second = await copyFiles(root, tree, outermost(included), { signal, skips });

  const files = [...first.files, ...second.files];
  const { rewritten, removed } = await relocate(root, tree, files, signal);
  const injected = files.flatMap((path) => INJECTED_PACKAGE.exec(path)?.[1] ?? []);
  const inCopy = environments.map((path) => join(tree, path));
  const warnings = [
    ...warnOf(
      secrets,
      (list) =>
        `Not copied, because ${PROJECT_CONFIG_NAME} cannot include what may hold secrets: ${list}. AGENT_WORKTREE_INCLUDE can.`,
    ),
    ...unreadableWarnings([...first.unreadable, ...second.unreadable]),
    ...warnOf(
      removed,
      (list) => `Not copied, because they would run your own checkout's code: ${list}. Use \`python -m\` instead.`,
    ),
    ...warnOf(
      injected,
      (list) =>
        `pnpm installed these packages as snapshots of their folders, so what imports them does not see the copy's edits: ${list}. A \`setup\` in ${PROJECT_CONFIG_NAME} can install them again.`,
    ),
    ...warnOf(
      programFoldersLeftOut(hub, root, tree),
      (list) =>
        `These folders on your PATH are not in the copy, so their programs are missing there: ${list}. AGENT_WORKTREE_INCLUDE can add them.`,
    ),
    ...checkoutInstallWarnings(findCheckoutInstalls(hub, root, inCopy), tree),
  ];
  return { relocated: [...rewritten, ...first.tiedLinks, ...second.tiedLinks], warnings };
}

function programFoldersLeftOut({ env }: Hub, root: string, tree: string): string[] {
  const folders = pathFolders(env).filter((folder) => placeInCopy(env, { root, tree }, folder) !== folder);
  const names = pathsBelow(
    root,
    folders.flatMap((folder) => realPath(folder) ?? []),
  );
  return names.filter((name) => !existsSync(join(tree, name)));
}

export function unreadableWarnings(paths: string[]): string[] {
  return warnOf(paths, (list) => `Not copied, because you may not read them: ${list}.`);
}

function warnOf(paths: string[], word: (list: string) => string): string[] {
  return paths.length > 0 ? [word(listSome([...new Set(paths)].sort()))] : [];
}

/** Virtual environments of any name. A repository cannot pass a folder off as one, since it may track nothing in there. */
async function untrackedEnvironments(
  { root, git }: Repository,
  entries: string[],
  ignored: string[],
): Promise<string[]> {
  const ignoredSet = new Set(ignored);
  const folders = entries.flatMap((path) => {
    if (path.endsWith('/pyvenv.cfg')) return posix.dirname(path);
    return ignoredSet.has(path) && isVirtualEnvironment(join(root, path)) ? path : [];
  });
  if (folders.length === 0) return [];
  const tracked = splitNul((await git(['ls-files', '-z', ...pathspec(folders)])).stdout);
  return folders.filter((folder) => !tracked.some((path) => path.startsWith(`${folder}/`)));
}

/** Makes the test for paths in the hub's state folder, which may lie in the checkout and is never copied. */
export function stateFolderMatcher(hub: Hub, root: string): (path: string) => boolean {
  const stateFolder = new Set(pathsBelow(root, [realStateDir(hub)]));
  return (path) => isAtOrBelow(stateFolder, path);
}

function wantedNames({ settings }: Hub): string[] {
  return settings.worktreeInclude
    .map((path) => toPosix(path).replace(/^\.?\/+|\/+$/g, ''))
    .filter((path) => !path.split('/').includes('..'));
}

function namedByUser(hub: Hub, ignored: string[]): string[] {
  const names = wantedNames(hub);
  return [...overlap(names, ignored), ...ignored.filter((path) => names.some((name) => path.endsWith(`/${name}`)))];
}

/** The ignored entries that lie in a wanted path, and the wanted paths that lie in an ignored folder. */
function overlap(wanted: string[], ignored: string[]): string[] {
  const among = (paths: string[], folders: Set<string>): string[] => paths.filter((path) => isAtOrBelow(folders, path));
  return [...among(ignored, new Set(wanted)), ...among(wanted, new Set(ignored))];
}
