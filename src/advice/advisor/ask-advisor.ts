import { HubError, toErrorInfo, type ErrorInfo } from '../../common/errors.js';
import { sumUsage, type TokenUsage } from '../../common/usage.js';
import { ask, type AskContext } from '../../providers/ask.js';
import type { Answer, Message, Question, Target } from '../../providers/types.js';
import { parseAdvice, type Advice } from './advice.js';
import { repairPrompt } from './prompts.js';

export interface Outcome {
  advice?: Advice;
  /** `text` and `repairText` are what the model said, so that an answer in the wrong form is not lost. */
  error?: ErrorInfo & { text?: string; repairText?: string };
  repaired?: true;
  usage?: TokenUsage;
  runId?: string;
  warnings: string[];
}

/** Asks for advice, and once more if the reply does not fit the schema. The advice is not yet redacted. */
export async function askAdvisor(target: Target, question: Question, context: AskContext): Promise<Outcome> {
  const first = await ask(target, question, context);
  const verdict = judge(first);
  if (!('problem' in verdict)) return outcome(verdict, first);

  const messages: Message[] = [
    ...question.messages,
    { role: 'assistant', content: first.text },
    { role: 'user', content: repairPrompt(verdict.problem) },
  ];
  const repair = await ask(target, { ...question, messages }, context);
  const second = judge(repair);
  if (!('problem' in second)) return outcome(second, first, repair);
  return outcome(invalid(`The advice was not valid, even after one repair: ${second.problem}.`), first, repair);
}

type Settled = { advice: Advice } | { error: ErrorInfo };

function judge({ error, incomplete, raw }: Answer): Settled | { problem: string } {
  if (error) return { error };
  // A repair would be cut short in the same way.
  return incomplete ? invalid(incomplete) : parseAdvice(raw.text);
}

function invalid(message: string): Settled {
  return { error: toErrorInfo(new HubError('invalid_response', message)) };
}

function outcome(settled: Settled, first: Answer, repair?: Answer): Outcome {
  const answers = repair ? [first, repair] : [first];
  const billed = answers.flatMap(({ usage }) => usage ?? []);
  const spent = {
    usage: billed.length > 0 ? sumUsage(billed) : undefined,
    runId: repair?.runId ?? first.runId,
    warnings: [...new Set(answers.flatMap(({ warnings }) => warnings))],
  };
  if ('advice' in settled) return { ...settled, ...(repair && { repaired: true }), ...spent };
  const texts = { ...(first.text && { text: first.text }), ...(repair?.text && { repairText: repair.text }) };
  return { error: { ...settled.error, ...texts }, ...spent };
}
