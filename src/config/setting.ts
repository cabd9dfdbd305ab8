import { isAbsolute, resolve } from 'node:path';
import { messageOf } from '../common/errors.js';
import { expandHome } from '../common/paths.js';

export type Env = Readonly<Record<string, string | undefined>>;

export interface Setting<Value> {
  name: string;
  aliases?: readonly string[];
  /** Gets trimmed, unquoted, non-empty text. Throws an Error whose message says what was expected. */
  parse: (text: string) => Value;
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
    const name = [definition.name, ...(definition.aliases ?? [])].find((candidate) => unquote(env[candidate]));
    if (name === undefined) return [key, definition.default];
    const typed = unquote(env[name]);
    try {
      return [key, definition.parse(typed)];
    } catch (error) {
      const shown = definition.secret ? name : `${name}=${JSON.stringify(typed)}`;
      problems.push({ name, message: `${shown} is not valid: ${messageOf(error)}.` });
      return [key, definition.afterBadValue ?? definition.default];
    }
  });
  return { values: Object.fromEntries(entries) as SettingValues<Group>, problems };
}

/** Host configs are not shells, so the quotes and spaces that people type around a value arrive with it. */
export function unquote(typed = ''): string {
  return typed
    .trim()
    .replace(/^"([^"]*)"$|^'([^']*)'$/, '$1$2')
    .trim();
}

export function text(typed: string): string {
  return typed;
}

export function flag(typed: string): boolean {
  if (/^(?:1|true|yes|on)$/i.test(typed)) return true;
  if (/^(?:0|false|no|off)$/i.test(typed)) return false;
  throw new Error('expected true or false');
}

export function integer(minimum: number, maximum = 2 ** 31 - 1): (typed: string) => number {
  return (typed) => {
    const value = /^\+?\d[\d_]*$/.test(typed) ? Number(typed.replaceAll('_', '')) : NaN;
    if (value >= minimum && value <= maximum) return value;
    throw new Error(`expected a whole number from ${minimum} to ${maximum}, in digits only`);
  };
}

export function choice<const Option extends string>(...options: Option[]): (typed: string) => Option {
  const fold = (word: string): string => word.toLowerCase().replaceAll('_', '-');
  return (typed) => {
    const match = options.find((option) => fold(option) === fold(typed));
    if (match === undefined) throw new Error(`expected one of ${options.join(', ')}`);
    return match;
  };
}

export function list<Item>(parseItem: (typed: string) => Item): (typed: string) => Item[] {
  return (typed) => typed.split(/[,\n]/).map(unquote).filter(Boolean).map(parseItem);
}

/** A relative path would be resolved in the host's project, which is untrusted. */
export function absolutePath(typed: string): string {
  const expanded = expandHome(typed);
  if (!isAbsolute(expanded)) throw new Error('expected an absolute path');
  return resolve(expanded);
}
