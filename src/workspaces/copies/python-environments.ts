import { existsSync, readlinkSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { listDirectory, readText } from '../../common/files.js';
import { realPath } from '../../common/paths.js';

/** Where an environment keeps its programs. */
export const SCRIPTS_FOLDER: string = process.platform === 'win32' ? 'Scripts' : 'bin';

const INTERPRETER = /^(?:python|pypy)[\d.]*t?$/;
const MAX_LINKS = 8;
const MAX_INSTALLER_FILE_BYTES = 1024 * 1024;

export function isVirtualEnvironment(folder: string): boolean {
  return existsSync(join(folder, 'pyvenv.cfg'));
}

/** The folders in which the environment or installation at `prefix` keeps its packages. */
export function packageFolders(prefix: string): string[] {
  const parents = [...libraryFolders(prefix), join(prefix, 'Lib')];
  return parents
    .flatMap((parent) => [join(parent, 'site-packages'), join(parent, 'dist-packages')])
    .filter((folder) => existsSync(folder));
}

/**
 * What must be readable for a virtual environment's Python to start. Its links and its `pyvenv.cfg` can name anything,
 * so they count only where they lead to a Python installation, and then only for its interpreter and its libraries.
 */
export function baseInterpreterPaths(environment: string): string[] {
  const home = /^home\s*=\s*(.*\S)/m.exec(readInstallerFile(join(environment, 'pyvenv.cfg')))?.[1] ?? '';
  const inHome = isAbsolute(home) ? listDirectory(home).filter((name) => INTERPRETER.test(name)) : [];
  return [...linkTargets(join(environment, 'bin/python')), ...inHome.map((name) => join(home, name))].flatMap(
    (program) => {
      const real = realPath(program);
      if (real === undefined || !INTERPRETER.test(basename(real)) || basename(dirname(real)) !== 'bin') return [];
      const prefix = dirname(dirname(real));
      const isInstallation = libraryFolders(prefix).some((folder) => existsSync(join(folder, 'os.py')));
      if (!isInstallation || !statSync(real).isFile()) return [];
      const libraries = ['lib', 'lib64'].filter((name) => realPath(join(prefix, name)) === join(prefix, name));
      // Python looks for its libraries beside the name by which it was started.
      const named = dirname(dirname(program));
      return [program, ...libraries.map((name) => join(realPath(named) === prefix ? named : prefix, name))];
    },
  );
}

/** The text of a small file that an installer wrote. A link in its place could lead to a pipe or a device. */
export function readInstallerFile(file: string): string {
  const real = realPath(file);
  const stats = real === undefined ? undefined : statSync(real);
  return (stats?.isFile() && stats.size <= MAX_INSTALLER_FILE_BYTES ? readText(file) : undefined) ?? '';
}

function libraryFolders(prefix: string): string[] {
  const names = listDirectory(join(prefix, 'lib')).filter((name) => INTERPRETER.test(name));
  return names.map((name) => join(prefix, 'lib', name));
}

/** Each place that a chain of links passes. */
function linkTargets(link: string, depth = 0): string[] {
  try {
    const target = resolve(dirname(link), readlinkSync(link));
    return [target, ...(depth < MAX_LINKS ? linkTargets(target, depth + 1) : [])];
  } catch {
    return [];
  }
}
