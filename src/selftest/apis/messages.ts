import type { JsonObject } from '../../common/json.js';
import { namedEvent, objectsIn, spokenText, textOf, type ModelApi, type Reply } from './model-api.js';

const USAGE = { input_tokens: 100, output_tokens: 20, cache_creation_input_tokens: 0, cache_read_input_tokens: 0 };

/** Anthropic Messages. */
export const messagesApi: ModelApi = {
  path: '/messages',

  readRequest(body) {
    const fromUser = objectsIn(body.messages).filter(({ role }) => role === 'user');
    const start = fromUser.findLastIndex(({ content }) => typedText(content) !== '');
    return {
      prompt: typedText(fromUser[start]?.content),
      system: textOf(body.system),
      toolResults: fromUser
        .slice(start + 1)
        .flatMap(({ content }) => objectsIn(content))
        .filter(({ type }) => type === 'tool_result')
        .map(({ content }) => textOf(content)),
      tools: objectsIn(body.tools).map(({ name }) => String(name)),
    };
  },

  whole: message,

  stream(reply) {
    const { content, stop_reason, usage, ...rest } = message(reply);
    const started = { ...rest, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } };
    return {
      opening: [namedEvent('message_start', { message: started }), ...content.flatMap(blockEvents)],
      closing: [
        namedEvent('message_delta', { delta: { stop_reason, stop_sequence: null }, usage }),
        namedEvent('message_stop'),
      ],
    };
  },
};

/** Claude Code adds reminders of its own to the user's messages, tool results included. */
function typedText(content: unknown): string {
  if (typeof content === 'string') return content;
  return textOf(objectsIn(content).filter(({ text }) => !String(text).trimStart().startsWith('<system-reminder>')));
}

function message(reply: Reply): JsonObject & { content: JsonObject[]; usage: JsonObject } {
  const text = spokenText(reply);
  const calls = reply.calls.map(({ name, args = {} }, index) => ({
    type: 'tool_use',
    id: `toolu_${reply.serial}_${index}`,
    name,
    input: args,
  }));
  return {
    id: `msg_${reply.serial}`,
    type: 'message',
    role: 'assistant',
    model: reply.model,
    content: text || calls.length === 0 ? [{ type: 'text', text }, ...calls] : calls,
    stop_reason: reply.finish ?? (calls.length > 0 ? 'tool_use' : 'end_turn'),
    stop_sequence: null,
    usage: { ...USAGE, ...reply.usage },
  };
}

function blockEvents(block: JsonObject, index: number): string[] {
  const [empty, delta] =
    block.type === 'text'
      ? [{ text: '' }, { type: 'text_delta', text: block.text }]
      : [{ input: {} }, { type: 'input_json_delta', partial_json: JSON.stringify(block.input) }];
  return [
    namedEvent('content_block_start', { index, content_block: { ...block, ...empty } }),
    namedEvent('content_block_delta', { index, delta }),
    namedEvent('content_block_stop', { index }),
  ];
}
