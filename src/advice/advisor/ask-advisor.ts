import { askForJson } from '../../common/ask-for-json.js';
import { HubError, toErrorInfo, type ErrorInfo } from '../../common/errors.js';
import { sumReported, type TokenUsage } from '../../common/usage.js';
import type { AskContext } from '../../providers/ask.js';
import { soleAsker, type CreditedAnswer } from '../../providers/askers.js';
import type { Message, Question, Target } from '../../providers/types.js';
import type { FallbackFrom } from '../../records/schemas.js';
import { ADVICE_FORM, type Advice } from './advice.js';
import { repairPrompt } from './prompts.js';

export interface AdvisorReply {
  advice?: Advice;
  /** `text` and `repairText` are what the model said, so that an answer in the wrong form is not lost. */
  error?: ErrorInfo & { text?: string; repairText?: string };
  repaired?: true;
  /** Who answered. */
  advisor: string;
  fallbackFrom?: FallbackFrom;
  usage?: TokenUsage;
  runId?: string;
  warnings: string[];
}

/** Asks for advice, and once more if the reply does not fit the schema. The advice is not yet redacted. */
export async function askAdvisor(target: Target, question: Question, context: AskContext): Promise<AdvisorReply> {
  const ask = soleAsker(target, context);
  const { reading, first, repair, used } = await askForJson({
    form: ADVICE_FORM,
    ask: () => ask(question),
    askToRepair(problem, { text }) {
      const messages: Message[] = [
        ...question.messages,
        { role: 'assistant', content: text },
        { role: 'user', content: repairPrompt(problem) },
      ];
      return ask({ ...question, messages });
    },
    textOf: ({ raw }) => raw.text,
    isComplete: ({ error, incomplete }) => !error && !incomplete,
    signal: context.signal,
  });
  const { error, incomplete } = reading.value ? used : (repair ?? first);
  if (error) return withSpend({ error }, first, repair);
  if (incomplete) return withSpend(invalid(incomplete), first, repair);
  if (reading.problem === undefined) {
    const reply = withSpend({ advice: reading.value }, first, repair);
    if (reading.loss) reply.warnings.push(`${reading.loss.warning} The whole text was: ${used.text}`);
    return reply;
  }
  return withSpend(
    invalid(`The advice was not valid${repair ? ', even after one repair' : ''}: ${reading.problem}.`),
    first,
    repair,
  );
}

type AdviceOrError = { advice: Advice } | { error: ErrorInfo };

function invalid(message: string): AdviceOrError {
  return { error: toErrorInfo(new HubError('invalid_response', message)) };
}

function withSpend(ending: AdviceOrError, first: CreditedAnswer, repair?: CreditedAnswer): AdvisorReply {
  const answers = repair ? [first, repair] : [first];
  const billed = answers.flatMap(({ usage }) => usage ?? []);
  const { member, fallbackFrom } = repair ?? first;
  const spent = {
    advisor: member.label,
    fallbackFrom,
    usage: sumReported(billed),
    runId: repair?.runId ?? first.runId,
    warnings: [...new Set(answers.flatMap(({ warnings }) => warnings))],
  };
  if ('advice' in ending) return { ...ending, ...(repair && { repaired: true }), ...spent };
  const texts = { ...(first.text && { text: first.text }), ...(repair?.text && { repairText: repair.text }) };
  return { error: { ...ending.error, ...texts }, ...spent };
}
