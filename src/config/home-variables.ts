import { expandHome } from '../common/paths.js';
import type { Env } from './setting.js';

const HOME_FOLDER = /^(?:~|\$HOME|\$\{HOME\}|%USERPROFILE%)(?=$|[\\/])/;

/**
 * `env` with the home folder in place of a leading `~` or `$HOME`. No shell reads a `.env` file or a host's entry, and
 * a CLI would take such a value for a path in the project.
 */
export function withHomeExpanded(env: Env, except?: RegExp): Env {
  const expanded = Object.entries(env).flatMap(([name, value = '']): [string, string][] =>
    HOME_FOLDER.test(value) && !except?.test(name) ? [[name, expandLeadingHome(value)]] : [],
  );
  return { ...env, ...Object.fromEntries(expanded) };
}

export function expandLeadingHome(path: string): string {
  return expandHome(path.replace(HOME_FOLDER, '~'));
}
