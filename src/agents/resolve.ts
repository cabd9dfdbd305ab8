import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { HubError } from '../common/errors.js';
import { expandHome, realPathOrGiven } from '../common/paths.js';
import { pathMistake } from '../config/path-setting.js';
import type { Env } from '../config/setting.js';
import { brokenConfig } from '../config/toml-file.js';
import { findProgram, isProgram, pathFolders } from '../process/find-program.js';
import { binSetting, type Agent, type Executable } from './agent.js';
import { usualFolders } from './usual-folders.js';
import { packageShimTarget } from './wrappers/package-shim.js';
import { readProgram } from './wrappers/program-file.js';
import { managedProgram, managerOf } from './wrappers/version-manager.js';

const MAX_SHIMS = 8;

/** Finds the CLI by its setting, else on PATH, else in the usual install folders, and looks behind its shims. */
export function resolveExecutable(agent: Agent, env: Env): Executable {
  let unanswered: string | undefined;
  for (const path of installedPrograms(agent, env)) {
    const executable = unwrap(agent, path, env);
    if (executable) return executable;
    unanswered ??= path;
  }
  if (unanswered !== undefined) {
    const manager = managerOf(unanswered, env)?.name ?? 'its version manager';
    const message = `${unanswered} is a shim, and ${manager} names no program for it in your home folder.`;
    const hint = `A project may not choose it. Give ${manager} a global version, or set ${binSetting(agent)} to the program itself.`;
    throw notFound(agent, message, hint);
  }
  const searched = [...new Set([...pathFolders(env), ...installFolders(agent, env)])].join(', ');
  throw notFound(agent, `${agent.title} was not found. Looked for "${agent.program ?? agent.name}" in: ${searched}.`);
}

/** The files that may be the CLI, best first. No process is started. */
export function* installedPrograms(agent: Agent, env: Env): Generator<string, void> {
  if (agent.declaration?.mistake !== undefined) throw brokenConfig(agent.declaration.mistake);
  const chosen = expandHome(agent.program ?? agent.name);
  if (/[\\/]/.test(chosen)) {
    yield chosenProgram(agent, chosen);
    return;
  }
  for (const folder of pathFolders(env)) yield* [findProgram(chosen, [folder]) ?? []].flat();
  for (const folder of installFolders(agent, env)) yield* [findProgram(chosen, [folder]) ?? []].flat();
}

function chosenProgram(agent: Agent, chosen: string): string {
  const setting = binSetting(agent);
  const mistake = pathMistake(chosen);
  const end = mistake === undefined ? '.' : `: ${mistake}.`;
  if (!isAbsolute(chosen)) throw notFound(agent, `${setting} must be an absolute path, but is "${chosen}"${end}`);
  // Windows starts no file without an ending, and npm puts a shell script of that name beside its `.cmd` shim.
  const path =
    findProgram(basename(chosen), [dirname(chosen)]) ??
    (isProgram(chosen) ? chosen : findProgram(agent.name, [chosen]));
  if (path === undefined && !existsSync(chosen))
    throw notFound(agent, `${setting} names ${chosen}, which does not exist${end}`);
  return path ?? chosen;
}

function installFolders(agent: Agent, env: Env): string[] {
  return [...(agent.homeFolders ?? []).map((folder) => join(homedir(), folder)), ...usualFolders(env)];
}

function notFound(agent: Agent, message: string, hint: string = installHint(agent)): HubError {
  return new HubError(`${agent.declared ? 'agent' : agent.name}_not_found`, message, hint);
}

function installHint(agent: Agent): string {
  const { declaration, install } = agent;
  if (!declaration) return `Install it with \`${install}\`, or set ${binSetting(agent)} to its path.`;
  return `Install it, or start ${binSetting(agent)} with its absolute path (${declaration.file}, line ${declaration.line}).`;
}

/**
 * A launcher costs a Node start and leaves its child running when killed, a `.cmd` shim needs a shell, and a version
 * manager's shim would let the project choose the program. Undefined if such a manager chooses none.
 */
function unwrap(agent: Agent, path: string, env: Env): Executable | undefined {
  let target: string | undefined = path;
  for (let shims = 0; target !== undefined && shims < MAX_SHIMS; shims++) {
    const manager = managerOf(target, env);
    if (manager) {
      target = managedProgram(manager, target, env);
      continue;
    }
    const real: string = realPathOrGiven(target);
    const file = readProgram(real);
    const next = packageShimTarget(real, file);
    if (next !== undefined) {
      if (!existsSync(next)) throw notFound(agent, `${target} is a shim for ${next}, which does not exist.`);
      target = next;
      continue;
    }
    if (file.kind === 'windows_script') throw needsShell(agent, target);
    // Snap is one program that tells from its name what to run.
    if (file.kind !== 'node') return { path, command: basename(real) === 'snap' ? target : real, args: [] };
    const native = agent.nativeBinary?.(real);
    return native ? { path, command: native, args: [] } : { path, command: process.execPath, args: [real] };
  }
  return undefined;
}

function needsShell(agent: Agent, script: string): HubError {
  const message = `${script} is a script that does more than start a program, and the hub starts no shell.`;
  const hint = `Set ${binSetting(agent)} to the .exe or .js file that it starts, and give the hub any variables that it sets.`;
  return new HubError('spawn_failed', message, hint);
}
