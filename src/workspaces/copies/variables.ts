import { existsSync, readFileSync } from 'node:fs';
import { delimiter, isAbsolute, join, relative } from 'node:path';
import { ancestors, isInside, realPath, realPathOrGiven, relativePosix } from '../../common/paths.js';
import type { Env } from '../../config/setting.js';
import type { Hub } from '../../hub/hub.js';
import { pathVariable } from '../../process/find-program.js';
import { findCheckoutInstalls } from './checkout-installs.js';
import { directoryInCopy, type PrivateCopy } from './copy.js';
import { isVirtualEnvironment, SCRIPTS_FOLDER } from './python-environments.js';

const SEARCH_PATHS = ['PYTHONPATH', 'NODE_PATH'];
export const ENVIRONMENT_NAMES = ['.venv', 'venv', 'env'];

/** The variables to lay over `env`, so that a command in the copy runs the copy's programs and imports its code. */
export function variablesInCopy(hub: Hub, copy: PrivateCopy, env: Env): Record<string, string> {
  const foldersIn = (name: string): string[] =>
    (env[name]?.split(delimiter) ?? []).filter(Boolean).map((folder) => placeInCopy(hub.env, copy, folder));
  const environment = findEnvironment(copy, foldersIn('VIRTUAL_ENV'));
  const installs = findCheckoutInstalls(hub, copy.root, environment ? [environment.files] : []);
  const first: Record<string, string[]> = {
    [pathVariable(env)]: environment ? [join(environment.path, SCRIPTS_FOLDER)] : [],
    PYTHONPATH: installs.map(({ source }) => join(copy.tree, source)),
  };
  const lists = [pathVariable(env), ...SEARCH_PATHS].flatMap((name): [string, string][] => {
    const folders = new Set([...(first[name] ?? []), ...foldersIn(name)]);
    return [...folders].some((folder) => isInside(copy.tree, folder)) ? [[name, [...folders].join(delimiter)]] : [];
  });
  return {
    ...Object.fromEntries(lists),
    // `uv run` would take the copy for a changed project, and ask the network for what builds it.
    ...(environment && { VIRTUAL_ENV: environment.path, UV_NO_SYNC: '1' }),
    // A compiled module would outlive an edit that comes in the same second and keeps the file's size.
    PYTHONDONTWRITEBYTECODE: '1',
  };
}

/** The copy's counterpart of a folder in the checkout, or else the folder itself. */
export function placeInCopy(env: Env, { root, tree }: Pick<PrivateCopy, 'root' | 'tree'>, folder: string): string {
  // A home folder that is a repository holds toolchains, which no copy has.
  if (!isAbsolute(folder) || (env.HOME && isInside(root, realPathOrGiven(env.HOME)))) return folder;
  const top = ancestors(folder).find((each) => realPath(each) === root);
  return top === undefined ? folder : join(tree, relative(top, folder));
}

/** The copy's active virtual environment, or else the one nearest to its `cwd`. `files` is where the hub can read it. */
function findEnvironment(copy: PrivateCopy, active: string[]): { path: string; files: string } | undefined {
  const { tree, overlays = [] } = copy;
  const nearby = ancestors(directoryInCopy(copy)).flatMap((folder) =>
    ENVIRONMENT_NAMES.map((name) => join(folder, name)),
  );
  return [...active, ...nearby]
    .filter((path) => isInside(tree, path))
    .map((path) => ({ path, files: overlays.find(({ name }) => join(tree, name) === path)?.lower ?? path }))
    .find(({ path, files }) => isVirtualEnvironment(files) && !isTracked(copy, join(path, 'pyvenv.cfg')));
}

/** A patch must not bring an environment along, or its own `pytest` or `npm` would judge it. The index has plain names. */
function isTracked({ tree, gitDir }: PrivateCopy, file: string): boolean {
  const index = join(gitDir, 'index');
  return existsSync(index) && readFileSync(index).includes(`${relativePosix(tree, file)}\0`);
}
