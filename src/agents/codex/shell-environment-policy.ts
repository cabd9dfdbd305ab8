import { asArray, asObject, asString, type JsonObject } from '../../common/json.js';
import { RUN_MARKER } from '../../process/tree-members.js';
import type { Task } from '../agent.js';
import { matchesWildcard } from '../wildcard.js';
import type { Config } from './toml.js';

const WINDOWS_VARIABLES = 'COMSPEC SYSTEMDRIVE WINDIR USERPROFILE APPDATA LOCALAPPDATA PROGRAMDATA PROGRAMFILES*';
const BASIC_VARIABLES = [
  ...'HOME PATH SHELL USER LOGNAME USERNAME LANG LC_* TMPDIR TEMP TMP SYSTEMROOT PATHEXT'.split(' '),
  ...(process.platform === 'win32' ? WINDOWS_VARIABLES.split(' ') : []),
];

/** The variables that Codex's commands get: the basic ones and those passed on, less what the user's own policy keeps back. */
export function commandEnvironment(
  { runId, passEnv, copyVariables = {} }: Task,
  user: JsonObject,
  forMode: Record<string, string> = {},
): { config: Config; warnings: string[] } {
  const isUnset = ([name]: [string, string]): boolean => !(name in asObject(user.set));
  const added = { ...Object.fromEntries(Object.entries(copyVariables).filter(isUnset)), ...forMode };
  const filters = Object.entries(asObject(user.filters));
  const patterns = (legacy: unknown, action: string): string[] => [
    ...asArray(legacy).flatMap((pattern) => asString(pattern) ?? []),
    ...filters.flatMap(([pattern, chosen]) => (chosen === action ? pattern : [])),
  ];
  const included = patterns(user.include_only, 'include');
  const secrets = user.ignore_default_excludes === false ? ['*KEY*', '*SECRET*', '*TOKEN*'] : [];
  const excluded = [...patterns(user.exclude, 'exclude'), ...secrets];
  const isAllowed = (name: string): boolean =>
    (included.length === 0 || matchesAny(included, name)) && !matchesAny(excluded, name);
  const passed = (user.inherit ?? 'all') === 'all' ? passEnv.filter(isAllowed) : [];
  const keptBack = passEnv.filter((name) => !passed.includes(name));

  const policy: Config =
    passed.length === 0
      ? { inherit: user.inherit === 'none' ? 'none' : 'core' }
      : {
          // Passed by name: a value on the command line would show in the process list.
          inherit: 'all',
          ignore_default_excludes: true,
          include_only: [...BASIC_VARIABLES.filter(isAllowed), RUN_MARKER, ...Object.keys(added), ...passed],
          exclude: excluded,
        };
  const set = Object.entries({ ...added, [RUN_MARKER]: runId }).map(([name, value]) => [`set.${name}`, value] as const);
  const entries = [...Object.entries(policy), ...set];
  return {
    config: Object.fromEntries(entries.map(([key, value]) => [`shell_environment_policy.${key}`, value])),
    warnings:
      keptBack.length > 0 ? [`Codex's shell_environment_policy keeps ${keptBack.join(', ')} from its commands.`] : [],
  };
}

function matchesAny(patterns: string[], name: string): boolean {
  return patterns.some((pattern) => matchesWildcard(pattern.toUpperCase(), name.toUpperCase()));
}
