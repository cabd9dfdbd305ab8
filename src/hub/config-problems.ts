import { AGENT_NAMES } from '../agents/table.js';
import { nearestName } from '../config/nearest-name.js';
import { CONFIG_FILE, readSetting, type Env, type SettingProblem } from '../config/setting.js';
import { isTable, isTextList, type TomlEntry, type TomlFile } from '../config/toml-file.js';
import { ALL_SETTINGS, configKey } from './known-settings.js';

export interface ConfigProblem extends SettingProblem {
  /** `ignored` is about a key that has no effect, and `invalid` about one that is wrong. */
  kind: 'ignored' | 'invalid';
}

const TEXT_LIST = { accepts: isTextList, expected: 'a list of texts in quotes' };
const AGENT_KEYS = new Map<string, { accepts: (value: unknown) => boolean; expected: string }>([
  [
    'command',
    { accepts: (value) => isTextList(value) && Boolean(value[0]), expected: 'a list such as ["qwen", "--acp"]' },
  ],
  ['state', TEXT_LIST],
  ['protect', TEXT_LIST],
  ['hide', TEXT_LIST],
  [
    'env',
    { accepts: (value) => isTable(value) && isTextList(Object.values(value)), expected: 'a table of texts in quotes' },
  ],
]);

/** The mistakes in the user's config file, also in values that the environment overrides. */
export function configProblems(env: Env): ConfigProblem[] {
  const file = env[CONFIG_FILE];
  if (file?.refusal) return [{ name: 'AGENT_CONFIG', kind: 'invalid', message: file.refusal.message }];
  if (!file?.toml) return [];
  const { toml, entries } = file;
  return [...entries].flatMap(([name, entry]): ConfigProblem[] => {
    if (entry.key === 'agents') return declaredAgents(toml, entry);
    const setting = ALL_SETTINGS.find((known) => known.name === name && configKey(known));
    if (!setting) return [ignored(toml, entry, whyUnknown(name, entry))];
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

function declaredAgents(toml: TomlFile, agents: TomlEntry): ConfigProblem[] {
  if (!isTable(agents.value)) return [invalid(toml, agents, 'expected tables such as [agents.NAME]')];
  return toml.entries(agents).flatMap((agent) => {
    if (AGENT_NAMES.includes(agent.key)) return [invalid(toml, agent, "a built-in agent's name cannot be declared")];
    if (!isTable(agent.value)) return [invalid(toml, agent, 'expected a table. Settings go above any [table]')];
    if (!/^[a-z][a-z\d_]*$/.test(agent.key))
      return [invalid(toml, agent, 'expected a name of letters, digits, _ and -')];
    const fields = toml.entries(agent);
    return [
      ...(fields.some(({ key }) => key === 'command') ? [] : [invalid(toml, agent, 'it has no command')]),
      ...fields.flatMap((field) => {
        const rule = AGENT_KEYS.get(field.key);
        if (rule) return rule.accepts(field.value) ? [] : [invalid(toml, field, `expected ${rule.expected}`)];
        return [
          ignored(toml, field, `an agent has ${[...AGENT_KEYS.keys()].join(', ')}. Settings go above any [table].`),
        ];
      }),
      ignored(toml, agent, 'this version does not run declared agents.'),
    ];
  });
}

function invalid(toml: TomlFile, entry: TomlEntry, reason: string): ConfigProblem {
  return { name: entry.key, kind: 'invalid', message: `${toml.describe(entry)} is not valid: ${reason}.` };
}

function ignored(toml: TomlFile, entry: TomlEntry, reason: string): ConfigProblem {
  return { name: entry.key, kind: 'ignored', message: `${toml.describe(entry)} is ignored: ${reason}` };
}

/** `first`, then those of `second` that say something else. */
export function mergeProblems<First extends SettingProblem, Second extends SettingProblem>(
  first: First[],
  second: Second[],
): (First | Second)[] {
  return [...first, ...second.filter(({ message }) => !first.some((known) => known.message === message))];
}
