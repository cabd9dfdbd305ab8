import { mkdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { listDirectory, makePrivateDirectory } from '../../common/files.js';
import { borrowObjects } from '../../git/alternates.js';
import { isAtOrBelow, outermost } from '../../git/paths.js';
import { createGit } from '../../git/run-git.js';
import type { Hub } from '../../hub/hub.js';
import { findSandbox } from '../../process/sandbox/choose.js';
import { tryOverlay, type Overlay } from '../../process/sandbox/overlays.js';
import { copyFiles, isRealFolder, makeRealFolder } from './copy-files.js';
import type { CopyPaths, IncludedOverlay, PrivateCopy } from './copy.js';
import { copyAllButIncluded, type OtherCopySource } from './from-copy.js';
import { relocate } from './relocate.js';

// The quick way to copy a copy in which nothing has run. Its index and its `.git` still hold, so they are taken as they
// are, and its included folders need not be copied at all.

/** Each is a mount for every command. A workspace's further packages have little but links in their `node_modules`. */
const MAX_OVERLAYS = 32;

/** By state folder, since it depends on the volume. */
const overlaySupport = new Map<string, boolean>();

export function isFreshThrowaway({ tree, relocated, overlays }: PrivateCopy): boolean {
  return relocated !== undefined && overlays === undefined && isRealFolder(tree, '.git');
}

export async function copyForCommands(
  hub: Hub,
  { copy: source }: OtherCopySource,
  paths: CopyPaths,
  signal?: AbortSignal,
): Promise<{ copy: PrivateCopy; warnings: string[] }> {
  const { folder, tree, gitDir } = paths;
  makePrivateDirectory(tree);
  await copyAllButIncluded(source, tree, signal);
  await copyFiles(source.tree, tree, ['.git'], { signal });
  await borrowGitDirectory(source, gitDir, signal);

  const included = outermost(source.included).sort((a, b) => a.split('/').length - b.split('/').length);
  const folders = included.filter((path) => isRealFolder(source.tree, path)).slice(0, MAX_OVERLAYS);
  const overlaid = new Set(folders.length > 0 && (await supportsOverlays(hub, folder, signal)) ? folders : []);
  const wanted = [
    ...included.filter((path) => !overlaid.has(path)),
    ...(source.relocated ?? []).filter((path) => isAtOrBelow(overlaid, path)),
  ];
  await relocate(source.tree, tree, (await copyFiles(source.tree, tree, wanted, { signal })).files, signal);
  const overlays = [...overlaid].map((name, index) => prepareOverlay(source, paths, name, index));

  const git = createGit(tree, { env: hub.env, signal }, { gitDir });
  await git(['update-index', '-q', '--refresh']);
  return { copy: { ...source, ...paths, relocated: undefined, overlays }, warnings: [] };
}

/** A patch or a command may have put a link in the place of a folder, and a mount would follow it. */
export function mountableOverlays({ tree, overlays = [] }: PrivateCopy): Overlay[] {
  return overlays
    .filter(({ name }) => makeRealFolder(tree, name))
    .map(({ name, ...layers }) => ({ ...layers, path: join(tree, name) }));
}

async function borrowGitDirectory(source: CopyPaths, gitDir: string, signal?: AbortSignal): Promise<void> {
  mkdirSync(join(gitDir, 'objects/info'), { recursive: true });
  const entries = listDirectory(source.gitDir).filter((name) => name !== 'objects');
  await copyFiles(source.gitDir, gitDir, entries, { signal });
  rmSync(join(gitDir, 'index.lock'), { force: true });
  borrowObjects(gitDir, source.gitDir);
}

/** The files that were rewritten for this copy become the overlay's first changes. */
function prepareOverlay(source: CopyPaths, { folder, tree }: CopyPaths, name: string, index: number): IncludedOverlay {
  const [upper, work] = [join(folder, `upper-${index}`), join(folder, `work-${index}`)];
  makeRealFolder(tree, name);
  renameSync(join(tree, name), upper);
  for (const empty of [join(tree, name), work]) mkdirSync(empty);
  return { name, lower: join(source.tree, name), upper, work };
}

async function supportsOverlays({ env, settings }: Hub, folder: string, signal?: AbortSignal): Promise<boolean> {
  const { sandbox } = await findSandbox(settings.sandbox, env);
  if (sandbox?.name !== 'bubblewrap') return false;
  const key = `${sandbox.program}\0${settings.stateDir}`;
  const works = overlaySupport.get(key) ?? (await tryOverlay(sandbox.program, join(folder, 'trial'), env, signal));
  overlaySupport.set(key, works);
  return works;
}
