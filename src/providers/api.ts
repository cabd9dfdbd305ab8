import { HubError, toErrorInfo, type ErrorInfo } from '../common/errors.js';
import { asArray, asNumber } from '../common/json.js';
import { oneLine } from '../common/text.js';
import { sumReported, type TokenUsage } from '../common/usage.js';
import type { CallContext, Hub } from '../hub/hub.js';
import { redactionWarnings } from '../policy/redact.js';
import { assertWithinCaps } from '../records/spend/caps.js';
import { recordSpend } from '../records/spend/ledger.js';
import { noteQuota } from '../records/spend/quotas.js';
import { loadAnthropic, loadOllama, loadOpenAi } from './load-api.js';
import { request, type TimeLimit } from './request.js';
import { payerOfApi } from './targets.js';
import { splitThinking } from './thinking.js';
import type { ApiTarget, Question, RawAnswer, Reply } from './types.js';

const MAX_ERROR_CHARS = 1000;

export async function askApi(
  hub: Hub,
  target: ApiTarget,
  question: Question,
  context: CallContext,
): Promise<RawAnswer> {
  const { limitNames, timeoutMs, maxTokens } = question;
  const replies: Reply[] = [];
  const warnings: string[] = [];
  let error: ErrorInfo | undefined;
  try {
    assertWithinCaps(hub);
    const { chat } = await (target.provider === 'anthropic' ? loadAnthropic() : loadApi(target));
    await request(hub, target, { timeoutMs, timeoutName: limitNames.timeoutMs }, context, (attempt) => {
      const reply: Reply = { text: '', thinking: '' };
      replies.push(reply);
      return chat(attempt, question, reply);
    });
  } catch (thrown) {
    error = apiErrorInfo(hub, thrown);
    const { message } = toErrorInfo(thrown);
    warnings.push(...redactionWarnings(message, hub.redact(message)));
  }

  noteQuota(hub, payerOfApi(target), error);

  // An attempt that broke off is billed too, and its text may be all there is.
  const billed = replies.flatMap((reply) => reply.usage ?? []);
  const usage = sumReported(billed);
  const reply = error ? replies.findLast(({ text }) => text) : replies.at(-1);
  if (usage ?? reply) recordSpend(hub, { provider: target.provider, model: target.model, usage });

  const { text, thinking } = splitThinking(reply?.text ?? '');
  const capped = reply?.stoppedBy === 'cap';
  const stopped = capped
    ? `The reply was cut at the cap of ${maxTokens} tokens, which reasoning counts against. Raise ${limitNames.maxTokens}.`
    : reply?.stoppedBy && `The reply is incomplete: the model stopped with "${oneLine(reply.stoppedBy, 80)}".`;
  if (!error && !text) {
    const hint = capped ? 'A reasoning model may need 25000 tokens.' : 'Ask again, or use another model.';
    error = toErrorInfo(new HubError('empty_answer', `${target.label} gave no answer. ${stopped ?? ''}`.trim(), hint));
  }
  return {
    text,
    thinking: [reply?.thinking.trim(), thinking].filter(Boolean).join('\n\n'),
    error,
    incomplete: error ? undefined : stopped,
    warnings: reply?.warning ? [reply.warning, ...warnings] : warnings,
    usage,
  };
}

/** One vector for each text, all of one length. Throws a HubError otherwise. */
export async function embedTexts(
  hub: Hub,
  target: ApiTarget,
  texts: string[],
  timeLimit: TimeLimit,
  context: CallContext,
): Promise<{ vectors: number[][]; usage?: TokenUsage }> {
  assertWithinCaps(hub);
  const { embed } = await loadApi(target);
  const input = texts.map(hub.redact);
  const { usage, ...reply } = await request(hub, target, timeLimit, context, (attempt) => embed(attempt, input));
  recordSpend(hub, { provider: target.provider, model: target.model, usage });
  const vectors = reply.vectors.map((vector) => asArray(vector).map((value) => asNumber(value) ?? NaN));
  const usable = (vector: number[]): boolean =>
    vector.length === vectors[0]?.length && vector.every(Number.isFinite) && vector.some(Boolean);
  if (vectors.length === texts.length && vectors.every(usable)) return { vectors, usage };
  throw new HubError('provider_error', `${target.label} did not return a usable vector for each answer.`);
}

/** The models that the target's endpoint offers. No model is called. */
export async function offeredModels(
  hub: Hub,
  target: ApiTarget,
  timeLimit: TimeLimit,
  context: CallContext,
): Promise<string[]> {
  return request(hub, target, timeLimit, context, (await loadApi(target)).listModels);
}

/** A provider's message can be a whole web page, and can echo the key. */
export function apiErrorInfo(hub: Hub, thrown: unknown): ErrorInfo {
  const error = toErrorInfo(thrown);
  return { ...error, message: oneLine(hub.redact(error.message), MAX_ERROR_CHARS) };
}

function loadApi({ provider }: ApiTarget): Promise<typeof import('./ollama.js') | typeof import('./openai.js')> {
  return provider === 'ollama' ? loadOllama() : loadOpenAi();
}
