import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { unquote, type Env } from '../config/setting.js';

/** Windows spells it `Path`. */
export function pathVariable(env: Env): string {
  return Object.keys(env).find((name) => name.toUpperCase() === 'PATH') ?? 'PATH';
}

/** A relative entry would be looked up in the project, which is untrusted. */
export function pathFolders(env: Env): string[] {
  return (env[pathVariable(env)] ?? '').split(delimiter).map(unquote).filter(isAbsolute);
}

export function findProgram(name: string, folders: readonly string[], platform = process.platform): string | undefined {
  const endings = platform === 'win32' && !/\.(?:exe|cmd|bat|ps1)$/i.test(name) ? ['.exe', '.cmd'] : [''];
  return folders.flatMap((folder) => endings.map((ending) => join(folder, name + ending))).find(isProgram);
}

/** A program that the system provides: on PATH, or where a host with a bare PATH would miss it. */
export function findSystemProgram(name: string, env: Env): string | undefined {
  const usual = process.platform === 'win32' ? [] : ['/usr/bin', '/usr/local/bin', '/opt/homebrew/bin', '/bin'];
  return findProgram(name, [...pathFolders(env), ...usual]);
}

export function isProgram(file: string): boolean {
  try {
    if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
