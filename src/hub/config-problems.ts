import { readDeclarations } from '../config/declared-agents.js';
import { nearestName } from '../config/nearest-name.js';
import { CONFIG_FILE, readSetting, type Env, type SettingProblem } from '../config/setting.js';
import { isTable, type TomlEntry } from '../config/toml-file.js';
import { ignoredKey, type ConfigProblem } from '../config/user-config.js';
import { ALL_SETTINGS, configKey } from './known-settings.js';

/** The mistakes in the user's config file, also in values that the environment overrides. */
export function configProblems(env: Env): ConfigProblem[] {
  const file = env[CONFIG_FILE];
  if (file?.refusal) return [{ name: 'AGENT_CONFIG', kind: 'invalid', message: file.refusal.message }];
  if (!file?.toml) return [];
  const { toml, entries } = file;
  return [...entries].flatMap(([name, entry]): ConfigProblem[] => {
    if (entry.key === 'agents') return readDeclarations(env).problems;
    const setting = ALL_SETTINGS.find((known) => known.name === name && configKey(known));
    if (!setting) return [ignoredKey(toml, entry, whyUnknown(name, entry))];
    const { problem } = readSetting(setting, { [CONFIG_FILE]: file });
    return problem ? [{ ...problem, kind: 'invalid' }] : [];
  });
}

function whyUnknown(name: string, { key, value }: TomlEntry): string {
  const variable = ALL_SETTINGS.find((known) => [name, key.toUpperCase()].includes(known.name));
  if (variable) return `${variable.name} can be set only as a variable.`;
  if (isTable(value)) return 'settings go at the top of the file, above any [table].';
  const keys = ALL_SETTINGS.flatMap((setting) => configKey(setting) ?? []);
  return `there is no such setting. The nearest is ${nearestName(key.replace(/^agent_/, ''), keys) ?? ''}.`;
}

/** `first`, then those of `second` that say something else. */
export function mergeProblems<First extends SettingProblem, Second extends SettingProblem>(
  first: First[],
  second: Second[],
): (First | Second)[] {
  return [...first, ...second.filter(({ message }) => !first.some((known) => known.message === message))];
}
