import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import envPaths from 'env-paths';
import { NAME } from '../package.js';
import { expandLeadingHome } from './home-variables.js';

/** The hub's own folders. env-paths takes an XDG variable as it is, and a relative one would lie in the project. */
export function hubFolders(): { data: string; state: string } {
  const { data, log } = envPaths(NAME, { suffix: '' });
  const absolute = (path: string, usual: string): string =>
    [expandLeadingHome(path)].find((each) => isAbsolute(each)) ?? join(homedir(), usual, NAME);
  // env-paths files the XDG state folder under "log".
  const state = process.platform === 'linux' ? log : data;
  return { data: absolute(data, '.local/share'), state: absolute(state, '.local/state') };
}
