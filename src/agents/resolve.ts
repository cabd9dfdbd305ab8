import { closeSync, existsSync, openSync, readSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { HubError } from '../common/errors.js';
import { listDirectory, readText } from '../common/files.js';
import { expandHome, realPath } from '../common/paths.js';
import type { Env } from '../config/setting.js';
import { findProgram, isProgram, pathFolders } from '../process/find-program.js';
import { binSetting, type Agent, type Executable } from './agent.js';

const SCRIPT = /\.[cm]?js$/i;

/** Finds the CLI by its setting, else on PATH, else in the usual install folders. */
export function resolveExecutable(agent: Agent, env: Env): Executable {
  const setting = binSetting(agent);
  const chosen = expandHome(agent.program ?? '');
  const notFound = (message: string): HubError =>
    new HubError(
      `${agent.name}_not_found`,
      message,
      `Install it with \`${agent.install}\`, or set ${setting} to its path.`,
    );

  if (/[\\/]/.test(chosen)) {
    if (!isAbsolute(chosen)) throw notFound(`${setting} must be an absolute path, but is "${chosen}".`);
    const path = isProgram(chosen) ? chosen : (findProgram(agent.name, [chosen]) ?? chosen);
    if (!existsSync(path)) throw notFound(`${setting} names ${chosen}, which does not exist.`);
    return unwrap(agent, path);
  }
  const name = chosen || agent.name;
  const path = findProgram(name, pathFolders(env)) ?? findProgram(name, usualFolders(agent, env));
  if (path !== undefined) return unwrap(agent, path);
  const searched = new Set([...pathFolders(env), ...usualFolders(agent, env)]);
  throw notFound(`${agent.title} was not found. Looked for "${name}" in: ${[...searched].join(', ')}.`);
}

/** A host started from a desktop has a bare PATH, without what a shell profile adds. */
function usualFolders(agent: Agent, env: Env): string[] {
  const home = homedir();
  const versions = (folder: string, bin: string): string[] =>
    listDirectory(folder)
      .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
      .map((version) => join(folder, version, bin));
  const inHome = [
    '.local/bin',
    '.npm-global/bin',
    '.volta/bin',
    '.bun/bin',
    '.local/share/pnpm',
    'Library/pnpm',
    'bin',
  ];
  const system =
    process.platform === 'win32'
      ? [join(env.APPDATA ?? home, 'npm'), join(env.LOCALAPPDATA ?? home, 'pnpm'), join(home, 'scoop/shims')]
      : ['/opt/homebrew/bin', '/home/linuxbrew/.linuxbrew/bin', '/usr/local/bin'];
  return [
    ...[...(agent.homeFolders ?? []), ...inHome].map((folder) => join(home, folder)),
    ...versions(join(env.NVM_DIR ?? join(home, '.nvm'), 'versions/node'), 'bin'),
    ...versions(join(home, '.local/share/fnm/node-versions'), 'installation/bin'),
    ...versions(join(home, '.local/share/mise/installs/node'), 'bin'),
    ...versions(join(home, '.asdf/installs/nodejs'), 'bin'),
    dirname(process.execPath),
    ...system,
  ];
}

/** A launcher costs a Node start and leaves its child running when killed; a `.cmd` shim needs a shell. */
function unwrap(agent: Agent, path: string): Executable {
  const target = /\.(?:cmd|bat)$/i.test(path) ? shimTarget(agent, path) : path;
  const real = realPath(target) ?? target;
  if (!SCRIPT.test(real) && !hasNodeShebang(real)) {
    // A version manager's shim is one program that tells from its name what to run.
    return { path, command: /(?:volta-shim|mise|snap)$/.test(real) ? target : real, args: [] };
  }
  const native = agent.nativeBinary?.(real);
  return native ? { path, command: native, args: [] } : { path, command: process.execPath, args: [real] };
}

function shimTarget(agent: Agent, shim: string): string {
  const quoted = [...(readText(shim) ?? '').matchAll(/"%~?dp0%?\\?([^"%]+)"/gi)].map(([, relative = '']) => relative);
  const relative = quoted.findLast((candidate) => candidate.toLowerCase() !== 'node.exe');
  if (relative !== undefined) return resolve(dirname(shim), relative.replaceAll('\\', '/'));
  const hint = `Set ${binSetting(agent)} to the .exe or .js file that it starts.`;
  throw new HubError('spawn_failed', `${shim} is a batch file, and the hub starts no shell.`, hint);
}

function hasNodeShebang(file: string): boolean {
  const start = Buffer.alloc(64);
  try {
    const descriptor = openSync(file, 'r');
    try {
      readSync(descriptor, start);
    } finally {
      closeSync(descriptor);
    }
  } catch {
    return false; // Starting it will say what is wrong.
  }
  return /^#!.*\bnode\r?\n/.test(start.toString());
}
