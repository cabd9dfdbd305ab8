import { messageOf, type HubError } from '../common/errors.js';
import type { TomlEntry, TomlFile } from './toml-file.js';

// The files behind an environment are kept under symbols: a copy made by spreading has them, and no child process does.
export const CONFIG_FILE = Symbol('config file');
export const ENV_FILE = Symbol('env file');

export type Env = Readonly<Record<string, string | undefined>> & {
  readonly [CONFIG_FILE]?: ConfigFile;
  /** The `.env` file, and the variables that came from it. */
  readonly [ENV_FILE]?: { path: string; names: string[] };
};

/** The user's config file. */
export interface ConfigFile {
  path?: string;
  found: boolean;
  toml?: TomlFile;
  /** Its top-level keys, each by the name that it would have as a variable. */
  entries: Map<string, TomlEntry>;
  /** Why it cannot be read. */
  refusal?: HubError;
}

export type Source =
  | { kind: 'default' | 'environment' }
  | { kind: 'env_file'; file: string }
  | { kind: 'user_file'; file: string; line: number };

/** The parser of a list also takes a TOML list's items, which it does not split. */
export type SettingParser<Value> = ((text: string) => Value) & { items?: (items: string[]) => Value };

export interface Setting<Value> {
  name: string;
  aliases?: readonly string[];
  /** Gets trimmed, unquoted, non-empty text. Throws an Error whose message says what was expected. */
  parse: SettingParser<Value>;
  default: Value;
  /** Used in place of the default after a bad value, where the default would be the less careful choice. */
  afterBadValue?: Value;
  /** How the docs name a default that is not a plain value. */
  defaultText?: string;
  help: string;
  /** The setting's value is never shown. */
  secret?: boolean;
}

export type SettingGroup = Record<string, Setting<unknown>>;
export type SettingValues<Group extends SettingGroup> = { -readonly [Key in keyof Group]: Group[Key]['default'] };

export interface SettingProblem {
  name: string;
  message: string;
}

export function setting<Value>(definition: Setting<Value>): Setting<Value> {
  return definition;
}

/** Reads a group of settings. A bad value yields a problem and the default; the caller decides how grave that is. */
export function readSettings<Group extends SettingGroup>(
  group: Group,
  env: Env,
): { values: SettingValues<Group>; problems: SettingProblem[] } {
  const problems: SettingProblem[] = [];
  const entries = Object.entries(group).map(([key, definition]) => {
    const { value, problem } = readSetting(definition, env);
    if (problem) problems.push(problem);
    return [key, value];
  });
  return { values: Object.fromEntries(entries) as SettingValues<Group>, problems };
}

export interface SettingReading<Value> {
  value: Value;
  source: Source;
  problem?: SettingProblem;
}

/** Reads one setting: from its variable, else from the user's config file. Empty text counts as unset in both. */
export function readSetting<Value>(definition: Setting<Value>, env: Env): SettingReading<Value> {
  const attempt = (name: string, source: Source, shown: string, parse: () => Value): SettingReading<Value> => {
    try {
      return { value: parse(), source };
    } catch (error) {
      const problem = { name, message: `${shown} is not valid: ${messageOf(error)}.` };
      return { value: definition.afterBadValue ?? definition.default, source, problem };
    }
  };
  const name = [definition.name, ...(definition.aliases ?? [])].find((candidate) => unquote(env[candidate]));
  if (name !== undefined) {
    const typed = unquote(env[name]);
    const envFile = env[ENV_FILE];
    const source: Source = envFile?.names.includes(name)
      ? { kind: 'env_file', file: envFile.path }
      : { kind: 'environment' };
    const shown = definition.secret ? name : `${name}=${JSON.stringify(typed)}`;
    return attempt(name, source, shown, () => definition.parse(typed));
  }
  const toml = env[CONFIG_FILE]?.toml;
  const entry = definition.name === 'AGENT_CONFIG' ? undefined : env[CONFIG_FILE]?.entries.get(definition.name);
  if (!toml || !entry || (typeof entry.value === 'string' && entry.value.trim() === ''))
    return { value: definition.default, source: { kind: 'default' } };
  const source: Source = { kind: 'user_file', file: toml.name, line: entry.line };
  return attempt(definition.name, source, toml.describe(entry), () => parseTomlValue(definition.parse, entry.value));
}

function parseTomlValue<Value>(parse: SettingParser<Value>, value: unknown): Value {
  if (parse.items) {
    if (typeof value === 'string') return parse(value.trim());
    if (Array.isArray(value) && value.every((item) => typeof item === 'string')) return parse.items(value);
    throw new Error('expected a list of texts in quotes');
  }
  if (typeof value === 'object') throw new Error('expected one value, and no list, table or date');
  return parse(
    typeof value === 'string' ? value.trim() : typeof value === 'bigint' ? value.toString() : JSON.stringify(value),
  );
}

/** Host configs are not shells, so the quotes and spaces that people type around a value arrive with it. */
export function unquote(typed = ''): string {
  return typed
    .trim()
    .replace(/^"([^"]*)"$|^'([^']*)'$/, '$1$2')
    .trim();
}
