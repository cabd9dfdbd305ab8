import OpenAI from 'openai';
import { HubError } from '../common/errors.js';
import { asArray, asNumber, asObject, asString, isObject, parseJson, type JsonObject } from '../common/json.js';
import type { TokenUsage } from '../common/usage.js';
import type { TokenParam } from '../config/provider-settings.js';
import { SDK_OPTIONS } from './connection.js';
import { notAReply, ProviderFailure, refusesField, withOptionalSchema } from './failure.js';
import type { ApiTarget, Attempt, Question, Reply } from './types.js';
import { sendToRoute, urlFromRoot } from './urls.js';

const COMPLETE = /^(?:stop|eos|eos_token|end_turn|stop_sequence)$/i;

/** OpenAI's Chat Completions, and the servers that imitate it. */
export async function chat(attempt: Attempt, question: Question, reply: Reply): Promise<void> {
  const { target } = attempt;
  const body = await withOptionalSchema(question.schema, (schema) =>
    withTokenParam(target, (tokenParam) => {
      const fields = {
        model: target.model,
        messages: [{ role: 'system', content: question.system }, ...question.messages],
        stream: false,
        [tokenParam]: question.maxTokens,
        temperature: question.temperature,
        response_format: schema && { type: 'json_schema', json_schema: { name: 'reply', strict: true, schema } },
      };
      const send = (url: string): Promise<unknown> => call(attempt, url, fields);
      if (target.chatPath) return send(urlFromRoot(target.baseUrl, target.chatPath));
      return sendToRoute(target.baseUrl, '/chat/completions', send);
    }),
  );

  const { choices, usage, error } = asObject(body);
  const choice = asObject(asArray(choices)[0]);
  const message = asObject(choice.message);
  Object.assign(reply, readMessage(message), { usage: readUsage(usage) });
  if (error ?? choice.error) throw new ProviderFailure(target, error ?? choice.error);
  if (!isObject(choice.message)) throw notAReply(target, body);

  const finish = asString(choice.finish_reason) ?? 'stop';
  const refusal = asString(message.refusal);
  if (refusal) throw new HubError('provider_error', `${target.label} refused: ${refusal}`);
  if (finish === 'content_filter' || finish === 'error') {
    throw new HubError('provider_error', `${target.label} ended with finish_reason "${finish}".`);
  }
  if (!COMPLETE.test(finish)) reply.stoppedBy = finish === 'length' ? 'cap' : finish;
}

export async function embed(attempt: Attempt, input: string[]): Promise<{ vectors: unknown[]; usage?: TokenUsage }> {
  const { target } = attempt;
  const fields = { model: target.model, input, encoding_format: 'float' };
  const { data, usage, error } = asObject(
    await sendToRoute(target.baseUrl, '/embeddings', (url) => call(attempt, url, fields)),
  );
  if (error) throw new ProviderFailure(target, error);
  const items = asArray(data).map(asObject);
  items.sort((a, b) => (asNumber(a.index) ?? 0) - (asNumber(b.index) ?? 0));
  return { vectors: items.map((item) => item.embedding), usage: readUsage(usage) };
}

export async function listModels(attempt: Attempt): Promise<string[]> {
  const body = await sendToRoute(attempt.target.baseUrl, '/models', (url) => call(attempt, url));
  const { data } = asObject(body);
  if (!Array.isArray(data)) throw notAReply(attempt.target, body);
  return data.flatMap((model) => asString(asObject(model).id) ?? []);
}

/** The field that this endpoint reads the cap from. Ollama's /v1 would ignore the newer one without a word. */
export function tokenParamFor({ baseUrl, tokenParam, usualTokenParam = 'max_tokens' }: ApiTarget): TokenParam {
  if (tokenParam) return tokenParam;
  const { hostname, port } = new URL(baseUrl);
  if (/(?:^|\.)openai(?:\.azure)?\.com$/.test(hostname)) return 'max_completion_tokens';
  const readsOlder =
    port === '11434' || /(?:^|\.)(?:mistral\.ai|openrouter\.ai|deepseek\.com|ollama\.com)$/.test(hostname);
  return readsOlder ? 'max_tokens' : usualTokenParam;
}

async function withTokenParam<Result>(
  target: ApiTarget,
  send: (param: TokenParam) => Promise<Result>,
): Promise<Result> {
  const first = tokenParamFor(target);
  try {
    return await send(first);
  } catch (error) {
    const unknownField = refusesField(error, /unsupported|not supported|unknown|unrecognized|extra|not permitted/i);
    if (target.tokenParam || !unknownField || !refusesField(error, new RegExp(first))) throw error;
    return send(first === 'max_tokens' ? 'max_completion_tokens' : 'max_tokens');
  }
}

async function call({ target, fetch, signal, unwrap }: Attempt, url: string, body?: JsonObject): Promise<unknown> {
  const client = new OpenAI({ baseURL: target.baseUrl, fetch, ...SDK_OPTIONS });
  const pending = body ? client.post(url, { body, signal }) : client.get(url, { signal });
  const text = await (await pending.asResponse().catch(unwrap)).text();
  return parseJson(text) ?? text;
}

function readMessage({ content, reasoning_content, reasoning }: JsonObject): Pick<Reply, 'text' | 'thinking'> {
  const thoughts = asArray(content).map((block) => textOf(asObject(block).thinking));
  return { text: textOf(content), thinking: asString(reasoning_content) ?? asString(reasoning) ?? thoughts.join('') };
}

/** A string, or a list of blocks. */
function textOf(content: unknown): string {
  const texts = asArray(content).map((block) => asString(asObject(block).text) ?? '');
  return asString(content) ?? texts.join('');
}

function readUsage(usage: unknown): TokenUsage | undefined {
  if (!isObject(usage)) return undefined;
  const inputTokens = asNumber(usage.prompt_tokens) ?? 0;
  // Some servers count reasoning only in the total.
  const beyondInput = (asNumber(usage.total_tokens) ?? 0) - inputTokens;
  return {
    inputTokens,
    cachedInputTokens: asNumber(asObject(usage.prompt_tokens_details).cached_tokens) ?? 0,
    outputTokens: Math.max(asNumber(usage.completion_tokens) ?? 0, beyondInput),
    costUsd: asNumber(usage.cost),
  };
}
