import Anthropic, { APIError } from '@anthropic-ai/sdk';
import { HubError } from '../common/errors.js';
import { asArray, asNumber, asObject, asString, parseJson, type JsonObject } from '../common/json.js';
import { SDK_OPTIONS } from './connection.js';
import { notAReply, ProviderFailure, withOptionalSchema } from './failure.js';
import type { ApiTarget, Attempt, Question, Reply } from './types.js';
import { urlFromRoot } from './urls.js';

/** Anthropic Messages. Temperature is never sent: the newer models refuse it. */
export async function chat(attempt: Attempt, question: Question, reply: Reply): Promise<void> {
  const { target, fetch, signal, unwrap } = attempt;
  const client = new Anthropic({ baseURL: target.baseUrl, authToken: null, fetch, ...SDK_OPTIONS });
  if (question.temperature !== undefined) reply.warning = 'The temperature was not sent: Anthropic models refuse it.';
  const { data: events, response } = await withOptionalSchema(question.schema, (schema) => {
    const fields: Anthropic.MessageCreateParamsStreaming = {
      model: target.model,
      system: question.system,
      messages: question.messages,
      max_tokens: question.maxTokens,
      output_config: schema && { format: { type: 'json_schema', schema } },
      stream: true,
    };
    const path = urlFromRoot(target.baseUrl, '/v1/messages');
    return client.messages.create(fields, { path, signal }).withResponse().catch(unwrap);
  });

  const streamed = response.headers.get('content-type')?.includes('text/event-stream');
  const stop = streamed ? await readStream(target, events, reply) : readWhole(target, await response.text(), reply);
  // An aborted stream ends without throwing, as does one that was dropped.
  if (stop === undefined) throw new HubError('model_unreachable', `The reply of ${target.label} broke off.`);
  if (stop === 'refusal' || stop === 'schema_enforcement_failed') {
    throw new HubError(
      'provider_error',
      `${target.label} ended with stop_reason "${stop}".`,
      'Reword the question, or use another model.',
    );
  }
  if (stop !== 'end_turn' && stop !== 'stop_sequence') reply.stoppedBy = stop === 'max_tokens' ? 'cap' : stop;
}

/** Resolves to the stop reason. */
async function readStream(
  target: ApiTarget,
  events: AsyncIterable<unknown>,
  reply: Reply,
): Promise<string | undefined> {
  const counts: JsonObject = {};
  let stop: string | undefined;
  try {
    for await (const event of events) {
      const { message, content_block, delta, usage } = asObject(event);
      addBlock(reply, content_block ?? delta);
      addUsage(reply, counts, usage ?? asObject(message).usage);
      stop = asString(asObject(delta).stop_reason) ?? stop;
    }
  } catch (error) {
    throw error instanceof APIError && error.error ? new ProviderFailure(target, error.error) : error;
  }
  return stop;
}

/** Some gateways answer in one piece, whatever was asked for. */
function readWhole(target: ApiTarget, text: string, reply: Reply): string {
  const { content, usage, stop_reason, error } = asObject(parseJson(text));
  if (error) throw new ProviderFailure(target, error);
  if (!Array.isArray(content)) throw notAReply(target, text);
  for (const block of asArray(content)) addBlock(reply, block);
  addUsage(reply, {}, usage);
  return asString(stop_reason) ?? 'no stop reason';
}

function addBlock(reply: Reply, block: unknown): void {
  reply.text += asString(asObject(block).text) ?? '';
  reply.thinking += asString(asObject(block).thinking) ?? '';
}

/** Later events repeat some of the counts, as running totals. */
function addUsage(reply: Reply, counts: JsonObject, usage: unknown): void {
  const known = Object.entries(asObject(usage)).filter(([, value]) => typeof value === 'number');
  if (known.length === 0) return;
  Object.assign(counts, Object.fromEntries(known));
  const count = (name: string): number => asNumber(counts[name]) ?? 0;
  reply.usage = {
    inputTokens: count('input_tokens') + count('cache_read_input_tokens') + count('cache_creation_input_tokens'),
    cachedInputTokens: count('cache_read_input_tokens'),
    outputTokens: count('output_tokens'),
  };
}
