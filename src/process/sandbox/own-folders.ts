import { mkdirSync, statSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isBelow, pathsBelow, realPath } from '../../common/paths.js';
import type { Env } from '../../config/setting.js';
import { tempVariables } from '../temp-directory.js';
import type { Confinement } from './confined-command.js';

/** Programs on Windows fail without these, and none holds a secret. */
const WINDOWS_VARIABLE =
  /^(?:Path|PATHEXT|ComSpec|windir|OS|USERNAME|System(?:Root|Drive)|(?:Common)?Program(?:Files|Files\(x86\)|W6432|Data)|PROCESSOR_\w+|NUMBER_OF_PROCESSORS)$/i;

/** What any program needs of the hub's environment on this platform. */
export function platformVariables(env: Env): Env {
  if (process.platform !== 'win32') return {};
  return Object.fromEntries(Object.entries(env).filter(([name]) => WINDOWS_VARIABLE.test(name)));
}

/** For a command that gets no mounts: makes a home and a temporary folder in `folder`, and the variables that name them. */
export function makeOwnFolders(folder: string, confinement: Pick<Confinement, 'home' | 'readable' | 'hidden'>): Env {
  const [home, temp] = [join(folder, 'home'), join(folder, 'tmp')];
  const [roaming, local] = [join(home, 'AppData', 'Roaming'), join(home, 'AppData', 'Local')];
  const isWindows = process.platform === 'win32';
  for (const each of [home, temp, ...(isWindows ? [roaming, local] : [])]) mkdirSync(each, { recursive: true });
  linkToolchains(home, confinement);
  return {
    ...tempVariables(temp),
    HOME: home,
    ...(isWindows && { USERPROFILE: home, APPDATA: roaming, LOCALAPPDATA: local }),
  };
}

/** Version managers find their toolchains below the home folder. */
function linkToolchains(ownHome: string, { home, readable, hidden }: Parameters<typeof makeOwnFolders>[1]): void {
  const shown = [...new Set(readable)].filter((path) => !hidden.includes(path) && realPath(path) !== undefined);
  const names = pathsBelow(home, shown);
  // A link below another link would be made in the user's own folder.
  for (const name of names.filter((each) => !names.some((other) => isBelow(other, each)))) {
    const [target, link] = [join(home, name), join(ownHome, name)];
    try {
      mkdirSync(dirname(link), { recursive: true });
      symlinkSync(target, link, statSync(target).isDirectory() ? 'junction' : 'file');
    } catch {
      // Windows lets few users link to a file. The command then does without it.
    }
  }
}
