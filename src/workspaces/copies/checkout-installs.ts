import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { listDirectory } from '../../common/files.js';
import { asObject, asString, parseJson } from '../../common/json.js';
import { isInside, pathsBelow, realPath } from '../../common/paths.js';
import type { Env } from '../../config/setting.js';
import { realStateDir, type Hub } from '../../hub/hub.js';
import { pathFolders } from '../../process/find-program.js';
import { listSome } from '../list-some.js';
import { packageFolders, readInstallerFile } from './python-environments.js';

/** Below the home folder: where pyenv, Poetry, Pipenv and virtualenvwrapper keep environments that need not be on PATH. */
const MANAGED_ENVIRONMENTS = [
  '.pyenv/versions',
  '.cache/pypoetry/virtualenvs',
  'Library/Caches/pypoetry/virtualenvs',
  '.local/share/virtualenvs',
  '.virtualenvs',
];

/** A Python package that was installed from the user's checkout, in a way that a copy does not take along. */
export interface CheckoutInstall {
  environment: string;
  /** The folder from which Python can import the package's source, relative to the checkout's top. */
  source: string;
}

/**
 * Looks in the copy's own `environments`, where the editable installs lead to the copy by now and the others are
 * snapshots of the checkout, and in each environment outside the checkout that a command may use.
 */
export function findCheckoutInstalls(hub: Hub, root: string, environments: string[]): CheckoutInstall[] {
  // The state folder may lie in the checkout.
  const copies = realStateDir(hub);
  const real = (folders: string[]): string[] => folders.flatMap((folder) => realPath(folder) ?? []);
  const outside = real(outsideEnvironments(hub.env)).filter((folder) => !isInside(root, folder));
  return [...new Set([...real(environments), ...outside])].flatMap((environment) =>
    packageFolders(environment)
      .flatMap((folder) => listDirectory(folder).flatMap((name) => sourcesNamedBy(join(folder, name))))
      .flatMap((source) => realPath(source) ?? [])
      .filter((source) => isInside(root, source) && !isInside(copies, source))
      .map((source) => ({ environment, source: relative(root, source) })),
  );
}

export function checkoutInstallWarnings(installs: CheckoutInstall[], tree: string): string[] {
  if (installs.length === 0) return [];
  const names = installs.map(({ environment }) => pathsBelow(tree, [environment])[0] ?? environment);
  const environments = listSome([...new Set(names)]);
  return [
    `Python in ${environments} has your own checkout installed, in a way that a copy cannot take along. The copy's source goes first on PYTHONPATH, but a command that ignores it does not test the copy. Use an editable install in a .venv in the project.`,
  ];
}

function outsideEnvironments(env: Env): string[] {
  const home = env.HOME || homedir();
  const foldersIn = (parent: string): string[] => listDirectory(parent).map((name) => join(parent, name));
  return [
    ...[env.VIRTUAL_ENV, env.CONDA_PREFIX].flatMap((folder) => (folder && isAbsolute(folder) ? folder : [])),
    ...pathFolders(env).map(dirname),
    join(home, '.local'),
    ...MANAGED_ENVIRONMENTS.flatMap((parent) => foldersIn(join(home, parent))),
  ];
}

/** The folders to import from that one entry of a `site-packages` names. */
function sourcesNamedBy(entry: string): string[] {
  const name = basename(entry);
  if (/\.(?:pth|egg-link)$/.test(name)) return readInstallerFile(entry).split(/\r?\n/).filter(isAbsolute);
  if (/^__editable__.*\.py$/.test(name)) {
    const mapping = /^MAPPING\b.*/m.exec(readInstallerFile(entry))?.[0] ?? '';
    return [...mapping.matchAll(/': '([^']+)'/g)].map(([, path = '']) => dirname(path.replaceAll('\\\\', '\\')));
  }
  if (!name.endsWith('.dist-info')) return [];
  const { url, dir_info: ofFolder } = asObject(parseJson(readInstallerFile(join(entry, 'direct_url.json'))));
  const project = ofFolder === undefined ? undefined : pathOfUrl(asString(url) ?? '');
  return project === undefined ? [] : [existsSync(join(project, 'src')) ? join(project, 'src') : project];
}

function pathOfUrl(url: string): string | undefined {
  try {
    return fileURLToPath(url);
  } catch {
    return undefined;
  }
}
