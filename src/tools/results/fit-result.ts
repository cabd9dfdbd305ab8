import { asObject, isObject, type JsonObject } from '../../common/json.js';
import { clip, head } from '../../common/text.js';

/** The lists of what an agent did. They are cut first, since `agent_result` has all of them as events. */
const ACTIVITY = new Set(['events', 'commands', 'tools', 'fileChanges']);
/** The entries of a comparison or a review, none of which is ever dropped. */
const MEMBERS = new Set(['results', 'reviewers', 'examiners', 'provers']);
/** The long parts of a review's finding, which are shortened before a finding is dropped. */
const FINDING_TEXT = new Set(['detail', 'quote', 'reason', 'before', 'after']);
const SHORT_TEXT = 200;
const SHORT_LIST = 10;

interface Limits {
  activity: number;
  list: number;
  text: number;
  answer: number;
  finding: number;
}

/** Each step tightens one limit, as little as it can, and no further than its floor. */
const STEPS: [keyof Limits, floor: number][] = [
  ['activity', 0],
  ['list', 100],
  ['text', 2000],
  ['answer', 2000],
  ['finding', SHORT_TEXT],
  ['list', SHORT_LIST],
  ['text', SHORT_TEXT],
  ['answer', 0],
  ['list', 1],
];

/** `result` if its JSON fits, or else a smaller copy that says what was cut and how to get it. */
export function fitResult(result: object, maxChars: number): object {
  const fits = (candidate: unknown): boolean => JSON.stringify(candidate).length <= maxChars;
  if (fits(result)) return result;

  const limits: Limits = { activity: maxChars, list: maxChars, text: maxChars, answer: maxChars, finding: maxChars };
  const cutTo = (tried: Limits): JsonObject => cutObject(asObject(result), tried, new Set());
  for (const [limit, floor] of STEPS) {
    let tooLarge = limits[limit] + 1;
    limits[limit] = Math.min(floor, limits[limit]);
    if (!fits(cutTo(limits))) continue;
    while (tooLarge - limits[limit] > 1) {
      const middle = Math.floor((limits[limit] + tooLarge) / 2);
      if (fits(cutTo({ ...limits, [limit]: middle }))) limits[limit] = middle;
      else tooLarge = middle;
    }
    return cutTo(limits);
  }
  const { ok, runId, status } = asObject(result);
  return { ok, runId, status, truncated: true, nextOffset: 0, warnings: [howToGet(new Set(['result']))] };
}

/** Names what it cut in `cuts`, unless `source` has a `runId` to ask by: then the copy says so itself. */
function cutObject(source: JsonObject, limits: Limits, outerCuts: Set<string>): JsonObject {
  const cuts = typeof source.runId === 'string' ? new Set<string>() : outerCuts;
  const copy: JsonObject = {};
  for (const [key, value] of Object.entries(source)) copy[key] = cutValue(key, value, limits, cuts);
  if (cuts === outerCuts || cuts.size === 0) return copy;

  const warnings = Array.isArray(copy.warnings) ? (copy.warnings as unknown[]) : [];
  const nextOffset = cuts.has('finalMessage') ? String(copy.finalMessage).length : undefined;
  return { ...copy, truncated: true, nextOffset, warnings: [...warnings, howToGet(cuts)] };
}

function cutValue(key: string, value: unknown, limits: Limits, cuts: Set<string>): unknown {
  if (typeof value === 'string') {
    const textLimit = FINDING_TEXT.has(key) ? Math.min(limits.finding, limits.text) : limits.text;
    const limit = key === 'finalMessage' ? limits.answer : textLimit;
    if (value.length <= limit) return value;
    cuts.add(key);
    // An answer gets no mark, so that its pages join exactly.
    return key === 'finalMessage' ? head(value, limit) : clip(value, limit);
  }
  if (!Array.isArray(value)) return isObject(value) ? cutObject(value, limits, cuts) : value;
  const limit = MEMBERS.has(key) ? Infinity : limits[ACTIVITY.has(key) ? 'activity' : 'list'];
  if (value.length > limit) cuts.add(key);
  return value.slice(0, limit).map((item) => cutValue(key, item, limits, cuts));
}

function howToGet(cuts: Set<string>): string {
  const how = cuts.has('finalMessage') ? 'part "answer" and offset nextOffset' : 'offset 0';
  return `Cut to fit: ${[...cuts].join(', ')}. For the rest, call agent_result with this runId and ${how}.`;
}
