import { HubError } from '../common/errors.js';
import { asArray, asObject, isObject, type JsonObject } from '../common/json.js';
import { clip } from '../common/text.js';
import { listedSchema } from './input-schema.js';
import type { Tool } from './tool.js';

const MAX_NAMED_KEYS = 10;
const MAX_KEY_CHARS = 60;

export interface UnknownKey {
  key: string;
  /** The right spelling, if the key names one of the tool's arguments or one of their values. */
  meant?: string;
}

/** Keys that name something come first. */
export function findUnknownKeys({ input, hiddenArguments = [] }: Tool, args: JsonObject): UnknownKey[] {
  const keys = Object.keys(args).filter((key) => !Object.hasOwn(input.shape, key) && !hiddenArguments.includes(key));
  if (keys.length === 0) return [];
  const properties = Object.entries(asObject(listedSchema(input).properties));
  // Where a value is spelt like an argument, the argument wins.
  const spellings = new Map([
    ...properties.flatMap(([name, schema]) =>
      valuesOf(schema).map((value) => [fold(value), `${name}: ${JSON.stringify(value)}`] as const),
    ),
    ...properties.map(([name]) => [fold(name), name] as const),
  ]);
  const unknown = keys.map((key) => ({ key, meant: spellings.get(fold(key)) }));
  return [...unknown.filter(({ meant }) => meant), ...unknown.filter(({ meant }) => !meant)];
}

/** Without such a key the call would do something other than what was meant, and a write cannot be taken back. */
export function misspellingError(unknown: UnknownKey[]): HubError | undefined {
  const misspelt = unknown.filter(({ meant }) => meant);
  if (misspelt.length === 0) return undefined;
  return new HubError('invalid_argument', `Nothing was done, because of unknown arguments: ${describeKeys(misspelt)}.`);
}

export function describeKeys(unknown: UnknownKey[]): string {
  const named = unknown
    .slice(0, MAX_NAMED_KEYS)
    .map(({ key, meant }) => `"${clip(key, MAX_KEY_CHARS)}"${meant ? ` (use ${meant})` : ''}`);
  const more = unknown.length - named.length;
  return named.join(', ') + (more > 0 ? `, and ${more} more` : '');
}

function fold(name: string): string {
  return name.toLowerCase().replace(/[\s_-]/g, '');
}

/** The fixed texts that a JSON Schema allows, also in its alternatives and items. */
function valuesOf(schema: unknown): string[] {
  if (!isObject(schema)) return [];
  const own = [...asArray(schema.enum), schema.const].filter((value) => typeof value === 'string');
  return [...own, ...[...asArray(schema.anyOf), schema.items].flatMap(valuesOf)];
}
