import { asObject, type JsonObject } from '../../common/json.js';
import { objectsIn, spokenText, textOf, type ModelApi, type Reply } from './model-api.js';

const USAGE = { prompt_tokens: 100, completion_tokens: 20, total_tokens: 120 };

/** OpenAI Chat Completions. */
export const chatApi: ModelApi = {
  path: '/chat/completions',

  readRequest(body) {
    const messages = objectsIn(body.messages);
    const start = messages.findLastIndex(({ role }) => role === 'user');
    const textsOf = (wanted: string, from: number): string[] =>
      messages.slice(from).flatMap(({ role, content }) => (role === wanted ? textOf(content) : []));
    return {
      prompt: textOf(messages[start]?.content),
      system: textsOf('system', 0).join('\n'),
      toolResults: textsOf('tool', start + 1),
      tools: objectsIn(body.tools).map((tool) => String(asObject(tool.function ?? tool.custom).name)),
    };
  },

  whole: (reply) => completion(reply, 'chat.completion', { message: message(reply) }, true),

  stream(reply) {
    const chunk = (delta: JsonObject, last: boolean): string =>
      `data: ${JSON.stringify(completion(reply, 'chat.completion.chunk', { delta }, last))}\n\n`;
    return { opening: [chunk(message(reply), false)], closing: [chunk({}, true), 'data: [DONE]\n\n'] };
  },
};

function message(reply: Reply): JsonObject {
  const calls = reply.calls.map(({ name, args = {} }, index) => ({
    index,
    id: `call_${reply.serial}_${index}`,
    type: 'function',
    function: { name, arguments: JSON.stringify(args) },
  }));
  return {
    role: 'assistant',
    reasoning_content: reply.reasoning,
    content: spokenText(reply) || null,
    tool_calls: calls.length > 0 ? calls : undefined,
  };
}

function completion(reply: Reply, object: string, choice: JsonObject, finished: boolean): JsonObject {
  const reason = reply.finish ?? (reply.calls.length > 0 ? 'tool_calls' : 'stop');
  return {
    id: `chatcmpl-${reply.serial}`,
    object,
    created: 0,
    model: reply.model,
    choices: [{ index: 0, ...choice, finish_reason: finished ? reason : null }],
    usage: finished ? { ...USAGE, ...reply.usage } : undefined,
  };
}
