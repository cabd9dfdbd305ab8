import type * as z from 'zod';
import { asArray, asObject, type JsonObject } from './json.js';
import { findAnswer } from './model-json.js';
import { plural } from './text.js';

const MAX_PROBLEMS = 10;
const DAMAGES = {
  cut_off: 'The JSON breaks off before its end',
  garbled: 'The JSON is not valid in places, such as at a quotation mark that is not escaped',
};

/** What could not be read of an answer that still has a value. */
export interface Loss {
  /** In words that the model can act on. */
  reason: string;
  /** How many items of its lists were invalid. */
  dropped: number;
  /** For the user. */
  warning: string;
}

/** What an answer holds, or what is wrong with it in words that the model can act on. */
export type Reading<Value> =
  { value: Value; loss?: Loss; problem?: undefined } | { value?: undefined; loss?: undefined; problem: string };

/** The form in which a model is asked to answer. */
export interface AnswerForm<Value> {
  /** The field that tells the answer from other JSON in the same text. */
  key: string;
  /** A list that is worth reading even if `key` is missing. */
  listKey?: string;
  schema: z.ZodType<Value>;
  /** Values for fields that cannot be read, so that the answer's lists are not lost with them. */
  defaults?: JsonObject;
}

/** Reads what can be read of a model's text, and says what could not be. */
export function readAnswer<Value>(text: string, form: AnswerForm<Value>): Reading<Value> {
  const { whole, broken } = findAnswer(text, [form.key, form.listKey ?? []].flat());
  const reading = broken && readObject(broken.object, form, broken.damage && DAMAGES[broken.damage]);
  // Prose after an answer may sketch one, as in {"verdict": "approve", ...}.
  const isSketch = broken?.damage === 'garbled' && reading?.problem !== undefined;
  if (whole && (!reading || isSketch)) return readObject(whole, form);
  return reading ?? { problem: `It holds no valid JSON object with a "${form.key}"` };
}

function readObject<Value>(
  object: JsonObject,
  { schema, defaults = {} }: AnswerForm<Value>,
  damage?: string,
): Reading<Value> {
  const strict = schema.safeParse(object);
  if (strict.success && !damage) return { value: strict.data };
  const issues = strict.error?.issues ?? [];
  const described = issues.slice(0, MAX_PROBLEMS).map(({ path, message }) => `${path.join('.')}: ${message}`);
  const reason = [damage ?? [], described].flat().join('; ');

  const badFields = new Set(issues.map(({ path }) => path[0]));
  const badItems = new Set(issues.map(({ path }) => path.slice(0, 2).join('.')));
  const taken = Object.entries(defaults).filter(([field]) => badFields.has(field));
  const kept = Object.entries(object).map(([field, value]): [string, unknown] => [
    field,
    Array.isArray(value) ? value.filter((_, index) => !badItems.has(`${field}.${index}`)) : value,
  ]);
  const rest = Object.fromEntries([...kept, ...taken]);
  const lenient = schema.safeParse(rest);
  // With no item left, a damaged answer would pass for one that has nothing to report.
  if (!lenient.success || countItems(lenient.data) === 0) return { problem: reason };
  const dropped = countItems(object) - countItems(rest);
  const effects = [
    ...(dropped > 0 ? [`${plural(dropped, 'item')} had to be dropped.`] : []),
    ...taken.map(([field, value]) => `Its ${field} was taken to be ${JSON.stringify(value)}.`),
  ];
  return {
    value: lenient.data,
    loss: { reason, dropped, warning: [`Part of the answer could not be read (${reason}).`, ...effects].join(' ') },
  };
}

/** How many items an answer's lists hold. */
export function countItems(answer: unknown): number {
  return Object.values(asObject(answer)).reduce<number>((count, value) => count + asArray(value).length, 0);
}
