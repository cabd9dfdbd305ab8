import type * as z from 'zod';
import type { JsonObject } from './json.js';
import { findJsonObjects } from './model-json.js';

const MAX_PROBLEMS = 10;

/** What an answer holds, or what is wrong with it in words that the model can act on. */
export type Reading<Value> = { value: Value; problem?: undefined } | { value?: undefined; problem: string };

/** The form in which a model is asked to answer. */
export interface AnswerForm<Value> {
  /** The field that tells the answer from other JSON in the same text. */
  key: string;
  schema: z.ZodType<Value>;
}

export interface JsonQuestion<Reply, Value> {
  form: AnswerForm<Value>;
  ask: () => Promise<Reply>;
  askToRepair: (problem: string, first: Reply) => Promise<Reply>;
  /** Not redacted, since redaction can break JSON. */
  textOf: (reply: Reply) => string;
  /** False for a reply that failed or was cut short, which a repair would not help. */
  isComplete: (reply: Reply) => boolean;
  /** No repair is asked for once it has aborted. */
  signal: AbortSignal;
}

export interface JsonAnswer<Reply, Value> {
  reading: Reading<Value>;
  first: Reply;
  repair?: Reply;
}

/** Asks a model for JSON, and once more if its reply is complete but not in that form. */
export async function askForJson<Reply, Value>(
  question: JsonQuestion<Reply, Value>,
): Promise<JsonAnswer<Reply, Value>> {
  const { form, textOf, isComplete } = question;
  const first = await question.ask();
  const reading = readAnswer(textOf(first), form);
  if (reading.problem === undefined || !isComplete(first) || question.signal.aborted) return { reading, first };
  const repair = await question.askToRepair(reading.problem, first);
  return { reading: isComplete(repair) ? readAnswer(textOf(repair), form) : reading, first, repair };
}

/** The last object with the form's key counts, since a draft or a quoted example comes before the answer. */
export function readAnswer<Value>(text: string, { key, schema }: AnswerForm<Value>): Reading<Value> {
  const objects = findJsonObjects(text);
  const candidate: JsonObject | undefined = objects.findLast((object) => key in object);
  if (!candidate) return { problem: `It holds no valid JSON object with a "${key}"` };
  const parsed = schema.safeParse(candidate);
  if (parsed.success) return { value: parsed.data };
  const issues = parsed.error.issues.slice(0, MAX_PROBLEMS);
  return { problem: issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; ') };
}
