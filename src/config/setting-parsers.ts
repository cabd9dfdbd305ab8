// Each of these turns the text of a setting or an option into a value, or throws an Error that says what it expected.
import { existsSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import { ancestors, expandHome } from '../common/paths.js';
import { pathMistake } from './path-setting.js';
import { unquote, type SettingParser } from './setting.js';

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

/** A comma is refused, since `1,500` may mean either a thousand and a half or one and a half. */
export function dollars(typed: string): number {
  const amount = /^(?:\$ ?)?(\d{1,9}(?:\.\d*)?|\.\d+)(?: ?(?:\$|usd))?$/i.exec(typed)?.[1];
  if (amount !== undefined) return Number(amount);
  throw new Error('expected an amount in dollars such as 5 or 12.50, with no comma');
}

export function choice<const Option extends string>(...options: Option[]): (typed: string) => Option {
  const fold = (word: string): string => word.toLowerCase().replaceAll('_', '-');
  return (typed) => {
    const match = options.find((option) => fold(option) === fold(typed));
    if (match === undefined) throw new Error(`expected one of ${options.join(', ')}`);
    return match;
  };
}

export function list<Item>(parseItem: (typed: string) => Item): SettingParser<Item[]> {
  const items = (typed: string[]): Item[] => typed.map(unquote).filter(Boolean).map(parseItem);
  return Object.assign((typed: string) => items(typed.split(/[,\n]/)), { items });
}

/** A relative path would be resolved in the host's project, which is untrusted. */
export function absolutePath(typed: string): string {
  const expanded = expandHome(typed);
  const mistake = pathMistake(typed);
  if (!isAbsolute(expanded)) throw new Error(mistake ?? 'expected an absolute path');
  // A folder that exists may really have such a name.
  if (mistake && !ancestors(expanded).some((folder) => pathMistake(folder) && existsSync(folder)))
    throw new Error(mistake);
  return resolve(expanded);
}
