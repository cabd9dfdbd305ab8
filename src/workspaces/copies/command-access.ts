import { homedir, tmpdir } from 'node:os';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { isInside, realPath, realPathOrGiven } from '../../common/paths.js';
import type { Env } from '../../config/setting.js';
import { locateRepository } from '../../git/locate.js';
import { realStateDir, type Hub } from '../../hub/hub.js';
import { pathFolders } from '../../process/find-program.js';
import type { Confinement } from '../../process/sandbox/confined-command.js';
import { directoryInCopy, registrationPath, type PrivateCopy } from './copy.js';
import { mountableOverlays } from './for-commands.js';
import { baseInterpreterPaths, isVirtualEnvironment } from './python-environments.js';
import { variablesInCopy } from './variables.js';

/** Only these variables are passed on, since a secret can have any name. */
const PLAIN_VARIABLE = /^(?:PATH|LANG|LANGUAGE|LC_[A-Z]+|TZ|USER|LOGNAME)$/;
/** Each names a folder of programs, with no login in it. */
const TOOLCHAIN_VARIABLE =
  /^(?:JAVA_HOME|GOROOT|DOTNET_ROOT|RUSTUP_HOME|PYENV_ROOT|VOLTA_HOME|ASDF_DATA_DIR|COREPACK_HOME)$/;

/** Below the home folder: where the shims on PATH find the real programs. */
const TOOLCHAIN_FOLDERS = '.volta .asdf .tool-versions .pyenv .rbenv .rustup .local/share/mise .local/share/uv/python';
/** Where Corepack and pnpm keep the version of a package manager that a project pins. */
const PACKAGE_MANAGERS = ['.cache/node/corepack', '.local/share/pnpm/.tools', 'Library/pnpm/.tools'];
/** Beside a `bin` folder: what its programs load. Its parent is not shown whole, as `~/.cargo` also holds a login. */
const BESIDE_BIN = ['lib', 'lib64', 'libexec', 'include', 'pyvenv.cfg'];

/** The home folder is out of sight anyway. These folders stay hidden even if PATH, or a variable below, leads there. */
const LOGIN_FOLDERS = ['.ssh', '.gnupg', '.aws', '.config', '.codex', '.claude', '.gemini', '.local/share/opencode'];
const LOGIN_VARIABLE =
  /^(?:CODEX_HOME|CLAUDE_CONFIG_DIR|GEMINI_CLI_HOME|XDG_(?:CONFIG|DATA)_HOME|XDG_RUNTIME_DIR|AGENT_CONFIG)$/;

/** What git needs to read the history. The repository's config is left out, because a remote's URL can hold a login. */
const HISTORY = ['objects', 'refs', 'packed-refs', 'shallow', 'info/exclude'];

/** What a command in `copy` may see: the copy, the project's history, and the programs on PATH. */
export function confinementOf(hub: Hub, copy: PrivateCopy): Confinement {
  const toolchain = toolchainOf(hub, copy);
  return {
    ...toolchain,
    sandbox: hub.settings.sandbox,
    cwd: directoryInCopy(copy),
    env: { ...toolchain.env, ...variablesInCopy(hub, copy, hub.env) },
    writable: [copy.tree],
    overlays: mountableOverlays(copy),
    readable: [...toolchain.readable, ...gitPaths(copy)],
  };
}

/** What a command gets beside the project's files and history. An agent's confined shell gets the same. */
export function toolchainOf(
  hub: Hub,
  copy: Pick<PrivateCopy, 'root' | 'included'>,
): Pick<Confinement, 'home' | 'env' | 'readable' | 'hidden'> {
  const { env, settings } = hub;
  const home = env.HOME || homedir();
  // A program from the user's checkout, as in an active `.venv`, would run the checkout's code and not the copy's.
  const isInCheckout = (path: string): boolean => isInside(copy.root, path) && !isInside(copy.root, home);
  const privateFolders = [home, tmpdir(), copy.root].map((folder) => realPathOrGiven(folder));
  const stateDir = realStateDir(hub);
  const isSafeToShow = (path: string): boolean => {
    const real = realPathOrGiven(path);
    return !isInside(stateDir, real) && !isInCheckout(real) && !privateFolders.some((folder) => isInside(real, folder));
  };
  return {
    home,
    env: commandEnvironment(env),
    readable: [...programFolders(env, home), ...basePythons(env, copy), ...settings.extraReads].filter(isSafeToShow),
    hidden: [
      settings.stateDir,
      ...(isInside(copy.root, home) ? [] : [copy.root]),
      ...LOGIN_FOLDERS.map((folder) => join(home, folder)),
      ...pathsIn(env, LOGIN_VARIABLE),
    ],
  };
}

function commandEnvironment(env: Env): Env {
  const isPassed = (name: string): boolean => PLAIN_VARIABLE.test(name) || TOOLCHAIN_VARIABLE.test(name);
  return Object.fromEntries(Object.entries(env).filter(([name]) => isPassed(name)));
}

function programFolders(env: Env, home: string): string[] {
  const withLibraries = (folder: string): string[] =>
    basename(folder) === 'bin' ? [folder, ...BESIDE_BIN.map((name) => join(dirname(folder), name))] : [folder];
  return [
    // The `node` on PATH may be a link to the one that runs the hub.
    process.execPath,
    ...pathFolders(env).flatMap(withLibraries),
    ...[...TOOLCHAIN_FOLDERS.split(' '), ...PACKAGE_MANAGERS].map((folder) => join(home, folder)),
    ...pathsIn(env, TOOLCHAIN_VARIABLE),
  ];
}

/** The environments are read in the checkout, because an agent or an earlier command may have changed the copy's. */
function basePythons(env: Env, { root, included }: Pick<PrivateCopy, 'root' | 'included'>): string[] {
  const folders = [...included.map((path) => join(root, path)), ...pathFolders(env).map(dirname)];
  return folders.filter(isVirtualEnvironment).flatMap(baseInterpreterPaths);
}

/** The copy's `.git` is among them, which makes it read-only: the user's own git may later run in there. */
function gitPaths(copy: PrivateCopy): string[] {
  const commonDir = locateRepository(copy.root)?.commonDir;
  const ofRepository = commonDir
    ? [...HISTORY.map((name) => join(commonDir, name)), registrationPath(commonDir, copy)]
    : [];
  // A link in the place of one could lead anywhere.
  return [join(copy.tree, '.git'), ...ofRepository].filter((path) => realPath(path) === path);
}

function pathsIn(env: Env, names: RegExp): string[] {
  return Object.entries(env).flatMap(([name, value = '']) => (names.test(name) && isAbsolute(value) ? value : []));
}
