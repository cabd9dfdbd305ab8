import { isObject } from '../common/json.js';
import { unquote, type Env } from '../config/setting.js';
import { REDACTED, SECRET_NAME, SECRET_RULES } from './secret-rules.js';

export type Redact = (text: string) => string;

/** A shorter value, such as a placeholder key, is too likely to be an ordinary word. */
const MIN_SECRET_LENGTH = 8;
/** What a variable such as SORT_KEY holds. */
const FIELD_NAME = /^[a-z]{1,12}(?:_[a-z]{1,12}){0,2}$/;
const MAX_PASSES = 4;
const MAX_DEPTH = 64;

/** Removes secrets by their shape, and the exact values of the secrets in `env`. */
export function createRedactor(env: Env): Redact {
  const known = Object.entries(env)
    .map(([name, value]) => [name, unquote(value)] as const)
    .filter(([name, value]) => SECRET_NAME.test(name) || (/_KEY$/i.test(name) && !FIELD_NAME.test(value)))
    .map(([, value]) => value)
    .filter((value) => value.length >= MIN_SECRET_LENGTH && !REDACTED.includes(value))
    .sort((a, b) => b.length - a.length);

  const redactOnce: Redact = (text) =>
    SECRET_RULES.reduce(
      (current, rule) => rule(current),
      known.reduce((current, secret) => current.replaceAll(secret, REDACTED), text),
    );

  return (text) => {
    // Removing one secret can put a word boundary in front of the next.
    let current = text;
    for (let pass = 0; pass < MAX_PASSES; pass++) {
      const next = redactOnce(current);
      if (next === current) break;
      current = next;
    }
    return current;
  };
}

/** A copy of a JSON value with every string redacted, also by the name of the field that holds it. */
export function redactDeep<Value>(redact: Redact, value: Value): Value {
  const visit = (item: unknown, depth: number, key = ''): unknown => {
    if (typeof item === 'string') {
      const named = SECRET_NAME.test(key) && item.length >= MIN_SECRET_LENGTH;
      return named ? REDACTED : redact(item);
    }
    if (typeof item !== 'object' || item === null) return item;
    if (depth >= MAX_DEPTH) return '[nested too deeply]';
    if (!isObject(item)) return (item as unknown[]).map((element) => visit(element, depth + 1));
    return Object.fromEntries(Object.entries(item).map(([name, field]) => [name, visit(field, depth + 1, name)]));
  };
  return visit(value, 0) as Value;
}
