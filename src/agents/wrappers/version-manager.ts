import { spawnSync } from 'node:child_process';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join, parse } from 'node:path';
import { asObject, parseJson } from '../../common/json.js';
import { realPathOrGiven } from '../../common/paths.js';
import type { Env } from '../../config/setting.js';
import { findProgram, pathFolders, pathVariable } from '../../process/find-program.js';
import { usualFolders } from '../usual-folders.js';
import { readProgram } from './program-file.js';

const TIMEOUT_MS = 5000;
/** A shim that is a link to the manager, which tells from the link's name what to run. */
const LINKED_SHIM = /^(mise|volta)(?:-shim)?$/;
const SCRIPT_SHIM = /^\s*(?:exec\s+|@)?"?((?:[^"\n]*[\\/])?(asdf|nodenv|mise|volta))"?\s+(?:exec|x|run)\s(.*)$/m;
/** The command of a script shim names its program and no more. A script that also names a version is a wrapper. */
const ONLY_ITS_PROGRAM = /^(?:--\s+)?(?:"[^"]*"|[\w.%~-]+)?\s*(?:"\$@"|%\*)\s*(?:#.*)?$/;

export interface VersionManager {
  name: string;
  /** Undefined if it cannot be found. */
  program?: string;
}

/** The version manager whose shim `path` is. */
export function managerOf(path: string, env: Env): VersionManager | undefined {
  const real = realPathOrGiven(path);
  const find = (name: string, first: string[]): VersionManager => ({
    name,
    program: findProgram(name, [...first, ...pathFolders(env), ...usualFolders(env)]),
  });
  const linked = LINKED_SHIM.exec(parse(real).name)?.[1];
  if (linked !== undefined) return parse(path).name === linked ? undefined : find(linked, [dirname(real)]);
  // On Windows, mise's shim is a copy of a small program.
  if (/[\\/]mise[\\/]shims[\\/][^\\/]+\.exe$/i.test(path)) return find('mise', []);

  const [, program = '', name, rest = ''] = SCRIPT_SHIM.exec(readProgram(real).text) ?? [];
  const isGenerated = basename(dirname(real)) === 'shims' || /[\\/]\.?volta[\\/]bin$/i.test(dirname(real));
  if (name === undefined || !isGenerated || !ONLY_ITS_PROGRAM.test(rest.trim())) return undefined;
  return find(name, [...(isAbsolute(program) ? [dirname(program)] : []), join(dirname(dirname(real)), 'bin')]);
}

/** The version manager that `program` itself is. */
export function asManager(program: string): VersionManager | undefined {
  const { name } = parse(program);
  return ['asdf', 'nodenv', 'mise', 'volta'].includes(name) ? { name, program } : undefined;
}

/** The program that the manager chooses for its shim outside any project, if it chooses one. */
export function managedProgram(manager: VersionManager, shim: string, env: Env): string | undefined {
  const path = ask(manager, ['which', basename(shim).replace(/\.(?:exe|cmd)$/i, '')], env).trim();
  // On Windows, Volta leaves the ending out.
  return isAbsolute(path) && dirname(path) !== dirname(shim) ? findProgram(basename(path), [dirname(path)]) : undefined;
}

/** The variables that the manager's shims set, from the user's own config. Only mise has any. */
export function managedVariables(manager: VersionManager, env: Env): Record<string, string> {
  if (manager.name !== 'mise') return {};
  const variables = Object.entries(asObject(parseJson(ask(manager, ['env', '--json'], env))));
  return Object.fromEntries(
    variables.flatMap(([name, value]) =>
      typeof value === 'string' ? [[/^path$/i.test(name) ? pathVariable(env) : name, value]] : [],
    ),
  );
}

/** Asks in the home folder. In a project, that project's files would choose the program, and could name their own. */
function ask({ program }: VersionManager, args: string[], env: Env): string {
  if (program === undefined) return '';
  const cwd = homedir();
  const { status, stdout } = spawnSync(program, args, {
    cwd,
    env: { ...env, PWD: cwd, MISE_OFFLINE: '1' },
    stdio: ['ignore', 'pipe', 'ignore'],
    encoding: 'utf8',
    timeout: TIMEOUT_MS,
    killSignal: 'SIGKILL',
    windowsHide: true,
  });
  return status === 0 ? stdout : '';
}
