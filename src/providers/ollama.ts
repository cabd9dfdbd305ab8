import { HubError } from '../common/errors.js';
import { asArray, asNumber, asObject, asString, isObject, parseJson, type JsonObject } from '../common/json.js';
import type { TokenUsage } from '../common/usage.js';
import { notAReply, ProviderFailure, withOptionalSchema } from './failure.js';
import { providerSetting } from './targets.js';
import type { Attempt, Question, Reply } from './types.js';
import { urlFromRoot } from './urls.js';

/** Ollama reloads a model whenever the window changes, so windows come in few sizes: doublings of this. */
const SMALLEST_WINDOW = 4096;
/** Code runs at three to four bytes a token. */
const BYTES_PER_TOKEN = 3;
/** A cut keeps about half of the window, and no usual window is below 2,048 tokens. */
const FEWEST_TOKENS_KEPT = 1000;

/** Ollama's native route, the only one that can set the context window. */
export async function chat(attempt: Attempt, question: Question, reply: Reply): Promise<void> {
  const { target, env } = attempt;
  const messages = [{ role: 'system', content: question.system }, ...question.messages];
  const prompt = messages.map(({ content }) => content).join('\n');
  const needed = Buffer.byteLength(prompt) / BYTES_PER_TOKEN + question.maxTokens;
  const fitting = Math.max(2 ** Math.ceil(Math.log2(needed)), SMALLEST_WINDOW);
  const window = Math.min(fitting, providerSetting(env, 'ollamaMaxWindow'));

  const lines = await withOptionalSchema(question.schema, (format) =>
    call(attempt, '/api/chat', {
      model: target.model,
      messages,
      stream: false,
      // Without these two, an overflow is cut and answered as if nothing had happened.
      truncate: false,
      shift: false,
      think: providerSetting(env, 'ollamaThink'),
      format,
      options: { num_ctx: window, num_predict: question.maxTokens, temperature: question.temperature },
    }),
  );
  for (const { message, error } of lines) {
    if (error) throw new ProviderFailure(target, error);
    reply.text += asString(asObject(message).content) ?? '';
    reply.thinking += asString(asObject(message).thinking) ?? '';
  }
  const last = lines.at(-1) ?? {};
  if (!lines.some(({ message }) => isObject(message))) throw notAReply(target, last);
  if (last.done === false) throw new HubError('model_unreachable', `The reply of ${target.label} broke off.`);
  reply.usage = readUsage(last);
  const reason = asString(last.done_reason) ?? 'stop';
  if (reason !== 'stop') reply.stoppedBy = reason === 'length' ? 'cap' : reason;
  checkPromptWasRead(prompt, window, reply);
}

export async function embed(attempt: Attempt, input: string[]): Promise<{ vectors: unknown[]; usage?: TokenUsage }> {
  const [body = {}] = await call(attempt, '/api/embed', { model: attempt.target.model, input });
  return { vectors: asArray(body.embeddings), usage: readUsage(body) };
}

export async function listModels(attempt: Attempt): Promise<string[]> {
  const [body = {}] = await call(attempt, '/api/tags');
  if (!Array.isArray(body.models)) throw notAReply(attempt.target, body);
  const names = body.models.flatMap((model) => asString(asObject(model).name) ?? []);
  return names.flatMap((name) => [name, name.replace(/:latest$/, '')]);
}

/** Older servers ignore `truncate`. A word is at least one token, so fewer tokens than words points to a cut. */
function checkPromptWasRead(prompt: string, window: number, reply: Reply): void {
  const tokensRead = reply.usage?.inputTokens ?? 0;
  // In text without spaces, such as minified code, eight characters count as a word.
  const words = Math.max(prompt.match(/\S+/g)?.length ?? 0, prompt.match(/\S{8}/g)?.length ?? 0);
  if (tokensRead === 0 || words < FEWEST_TOKENS_KEPT || tokensRead >= words * 0.9) return;
  const finding = `Ollama read only ${tokensRead} tokens of a prompt of about ${words} words`;
  if (tokensRead < FEWEST_TOKENS_KEPT) {
    reply.warning = `${finding}. It had the rest in its cache, or else it cut the prompt.`;
    return;
  }
  throw new HubError(
    'input_too_long',
    `${finding}, so it seems to have cut the prompt. The hub asked for a window of ${window} tokens.`,
    'Send less, raise AGENT_OLLAMA_MAX_WINDOW, update Ollama, or use a model with a larger window.',
  );
}

/** The reply is one JSON object, or one on each line. */
async function call({ target, fetch }: Attempt, route: string, body?: JsonObject): Promise<JsonObject[]> {
  const init = body && { method: 'POST', body: JSON.stringify(body) };
  const text = await (await fetch(urlFromRoot(target.baseUrl, route), init)).text();
  const whole = parseJson(text);
  const objects = isObject(whole) ? [whole] : text.split('\n').map(parseJson).filter(isObject);
  if (objects.length === 0) throw notAReply(target, text);
  return objects;
}

function readUsage(body: JsonObject): TokenUsage | undefined {
  const [input, output] = [asNumber(body.prompt_eval_count), asNumber(body.eval_count)];
  if (input === undefined && output === undefined) return undefined;
  return { inputTokens: input ?? 0, cachedInputTokens: 0, outputTokens: output ?? 0 };
}
