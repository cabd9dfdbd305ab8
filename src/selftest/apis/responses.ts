import { asString, type JsonObject } from '../../common/json.js';
import { namedEvent, objectsIn, textOf, type ModelApi, type Reply } from './model-api.js';

const USAGE = {
  input_tokens: 100,
  input_tokens_details: { cached_tokens: 40 },
  output_tokens: 10,
  output_tokens_details: { reasoning_tokens: 2 },
  total_tokens: 110,
};

/** OpenAI Responses. */
export const responsesApi: ModelApi = {
  path: '/responses',

  readRequest(body) {
    const input = objectsIn(body.input);
    const start = input.findLastIndex(
      ({ role, content }) => role === 'user' && !textOf(content).startsWith('<subagent_notification>'),
    );
    const developer = input.filter(({ role }) => role === 'developer').map(({ content }) => content);
    return {
      prompt: textOf(input[start]?.content),
      system: [body.instructions, ...developer].map(textOf).join('\n'),
      toolResults: input
        .slice(start + 1)
        .filter(({ type }) => asString(type)?.endsWith('_call_output'))
        .map(({ output }) => textOf(output)),
      tools: objectsIn(body.tools).map(({ name, type }) => String(name ?? type)),
    };
  },

  whole: response,

  stream(reply) {
    const { output, ...rest } = response(reply);
    return {
      opening: [
        namedEvent('response.created', { response: { id: rest.id } }),
        ...output.map((item) => namedEvent('response.output_item.done', { item })),
      ],
      closing: [namedEvent(`response.${rest.status}`, { response: rest })],
    };
  },
};

function response(reply: Reply): JsonObject & { status: string; output: JsonObject[] } {
  return {
    id: `resp_${reply.serial}`,
    status: reply.finish ? 'incomplete' : 'completed',
    incomplete_details: reply.finish && { reason: reply.finish },
    output: outputItems(reply),
    usage: { ...USAGE, ...reply.usage },
  };
}

function outputItems({ reasoning, commentary, text, calls, serial }: Reply): JsonObject[] {
  const items: JsonObject[] = [];
  const say = (phase: string, words: string): void => {
    const content = [{ type: 'output_text', text: words }];
    items.push({ type: 'message', id: `msg_${serial}_${items.length}`, role: 'assistant', phase, content });
  };
  if (reasoning) {
    items.push({ type: 'reasoning', id: `rs_${serial}`, summary: [{ type: 'summary_text', text: reasoning }] });
  }
  if (commentary) say('commentary', commentary);
  if (text !== undefined) say(calls.length > 0 ? 'commentary' : 'final_answer', text);
  for (const { name, namespace, args = {} } of calls) {
    const call =
      typeof args === 'string'
        ? { type: 'custom_tool_call', input: args }
        : { type: 'function_call', arguments: JSON.stringify(args) };
    items.push({ ...call, name, namespace, call_id: `call_${serial}_${items.length}` });
  }
  return items;
}
