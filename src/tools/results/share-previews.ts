// The host pays for every character of a result, so the previews of commands' output share one small allowance.
import { isObject, type JsonObject } from '../../common/json.js';
import { head, tail } from '../../common/text.js';

/** A shorter piece of a longer output tells nothing. */
const MIN_PREVIEW_CHARS = 120;
/** How much of a cut preview is its start. The end gets more, since a test runner prints its totals there. */
const START_SHARE = 0.3;
const EMPTY_FIELD_CHARS = '"outputPreview":"",'.length;
const NOTE = 'Output previews were cut. agent_result with part "events" has more.';

interface Preview {
  run: JsonObject;
  command: JsonObject;
  text: string;
  /** How many commands of its run came after it. */
  age: number;
}

/** `result` with its previews cut so that their JSON takes `allowance` at most. Failed and late commands come first. */
export function sharePreviews(result: object, allowance: number): object {
  const whole = previewsIn(result);
  const fields = whole.length * EMPTY_FIELD_CHARS;
  let wanted = whole.reduce((sum, { text }) => sum + jsonLength(text), 0);
  if (fields + wanted <= allowance) return result;

  const copy = structuredClone(result);
  const previews = previewsIn(copy).sort((a, b) => Number(hasFailed(b)) - Number(hasFailed(a)) || a.age - b.age);
  let left = allowance - fields;
  for (const { run, command, text } of previews) {
    wanted -= jsonLength(text);
    // Half stays for those that follow, unless they need less.
    const share = Math.min(left, Math.max(left / 2, left - wanted, MIN_PREVIEW_CHARS));
    const kept = shorten(text, share);
    left -= jsonLength(kept);
    command.outputPreview = kept;
    if (kept !== text) run.activityNote = NOTE;
  }
  return copy;
}

/** A run's result can lie inside a comparison's, or in a list of results. */
function previewsIn(value: unknown): Preview[] {
  if (Array.isArray(value)) return value.flatMap(previewsIn);
  if (!isObject(value)) return [];
  if (typeof value.runId !== 'string' || !Array.isArray(value.commands))
    return Object.values(value).flatMap(previewsIn);
  return value.commands.filter(isObject).flatMap((command, index, { length }) => {
    const text = command.outputPreview;
    return typeof text === 'string' ? { run: value, command, text, age: length - 1 - index } : [];
  });
}

function hasFailed({ command: { exitCode, status } }: Preview): boolean {
  return Boolean(exitCode) || (status !== undefined && status !== 'completed');
}

function shorten(text: string, share: number): string {
  if (jsonLength(text) <= share) return text;
  if (share < MIN_PREVIEW_CHARS) return '';
  // Escapes make JSON longer than its text.
  for (let length = Math.min(Math.floor(share), text.length - 1); ; length = Math.floor(length * 0.9)) {
    const start = head(text, Math.floor(length * START_SHARE));
    const kept = start + tail(text, length - start.length - 1);
    if (jsonLength(kept) <= share) return kept;
  }
}

function jsonLength(text: string): number {
  return JSON.stringify(text).length - 2;
}
