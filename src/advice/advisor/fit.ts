import { isObject } from '../../common/json.js';
import { clip } from '../../common/text.js';
import type { Hub } from '../../hub/hub.js';
import { cutNotice, keepAnswer } from '../keep-answer.js';

/** Codes, verdicts and hints are shorter than this, so they are never cut. */
const MIN_TEXT_CHARS = 120;

/** Fits an advisor result into AGENT_MAX_RESULT_CHARS by shortening its longest texts and lists, and saves the whole. */
export function fitAdvisorResult<Result extends object>(hub: Hub, result: Result): Result {
  const { maxResultChars } = hub.settings;
  const fits = (value: object): boolean => JSON.stringify(value).length <= maxResultChars;
  const file = !fits(result) && keepAnswer(hub, JSON.stringify(result, null, 2));
  if (!file) return result;

  for (let length = maxResultChars; ; length = Math.floor(length * 0.8)) {
    const shortened = { ...(shorten(result, length) as Result), truncated: cutNotice(file) };
    if (fits(shortened) || length === 0) return shortened;
  }
}

function shorten(value: unknown, length: number): unknown {
  if (typeof value === 'string') return clip(value, Math.max(length, MIN_TEXT_CHARS));
  if (Array.isArray(value)) return value.slice(0, Math.floor(length / 10)).map((item) => shorten(item, length));
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, shorten(field, length)]));
}
