import { countItems, readAnswer, type AnswerForm, type Reading } from './read-answer.js';

export type { AnswerForm };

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
  /** The reply that `reading` is of. */
  used: Reply;
}

/** Asks a model for JSON, and once more if its reply is complete but partly unreadable. The better reply counts. */
export async function askForJson<Reply, Value>(
  question: JsonQuestion<Reply, Value>,
): Promise<JsonAnswer<Reply, Value>> {
  const { form, textOf, isComplete } = question;
  const first = await question.ask();
  const reading = readAnswer(textOf(first), form);
  const fault = reading.problem ?? reading.loss?.reason;
  if (fault === undefined || !isComplete(first) || question.signal.aborted) return { reading, first, used: first };
  const repair = await question.askToRepair(fault, first);
  const repaired = readAnswer(textOf(repair), form);
  return isBetter(repaired, reading)
    ? { reading: repaired, first, repair, used: repair }
    : { reading, first, repair, used: first };
}

function isBetter<Value>(repaired: Reading<Value>, first: Reading<Value>): boolean {
  if (first.problem !== undefined) return true;
  if (repaired.problem !== undefined) return false;
  const gain = countItems(repaired.value) - countItems(first.value);
  // A repair that only leaves out what was wrong would hide the loss.
  return gain > 0 || (gain === 0 && !repaired.loss && first.loss?.dropped === 0);
}
