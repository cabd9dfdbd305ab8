import { asObject, asString, type JsonObject } from '../../common/json.js';
import { objectsIn, spokenText, textOf, type ModelApi, type Reply } from './model-api.js';

const USAGE = { promptTokenCount: 100, candidatesTokenCount: 20, totalTokenCount: 120 };
/** Gemini CLI opens each session with a message of its own, which the user's first one is joined to. */
const OWN_CONTEXT = '<session_context>';

/** The Gemini API and Vertex AI, which name the model and the kind of reply in the path. */
export const geminiApi: ModelApi = {
  // The end of both `:generateContent` and `:streamGenerateContent`.
  path: 'enerateContent',

  readPath: (path) => ({
    model: /\/models\/([^/:]+):/.exec(path)?.[1],
    stream: path.endsWith(':streamGenerateContent'),
  }),

  readRequest(body) {
    const parts = objectsIn(body.contents).flatMap((message) =>
      message.role === 'user' ? objectsIn(message.parts) : [],
    );
    const start = parts.findLastIndex(({ text }) => asString(text)?.startsWith(OWN_CONTEXT) === false);
    return {
      prompt: asString(parts[start]?.text) ?? '',
      system: textOf(asObject(body.systemInstruction).parts),
      toolResults: parts.slice(start + 1).flatMap(({ functionResponse }) => {
        const { output, error } = asObject(asObject(functionResponse).response);
        return functionResponse === undefined ? [] : (asString(error ?? output) ?? '');
      }),
      tools: objectsIn(body.tools).flatMap((tool) =>
        objectsIn(tool.functionDeclarations).map(({ name }) => String(name)),
      ),
    };
  },

  whole: (reply) => response(reply, partsOf(reply), true),

  stream(reply) {
    const chunk = (parts: JsonObject[], last: boolean): string =>
      `data: ${JSON.stringify(response(reply, parts, last))}\n\n`;
    return { opening: [chunk(partsOf(reply), false)], closing: [chunk([{ text: '' }], true)] };
  },
};

function partsOf(reply: Reply): JsonObject[] {
  const text = spokenText(reply);
  return [
    ...(reply.reasoning ? [{ text: reply.reasoning, thought: true }] : []),
    ...(text ? [{ text }] : []),
    ...reply.calls.map(({ name, args = {} }) => ({ functionCall: { name, args } })),
  ];
}

function response(reply: Reply, parts: JsonObject[], finished: boolean): JsonObject {
  const finishReason = finished ? (reply.finish ?? 'STOP') : undefined;
  return {
    responseId: `response-${reply.serial}`,
    modelVersion: reply.model,
    candidates: [{ index: 0, content: { role: 'model', parts }, finishReason }],
    usageMetadata: finished ? { ...USAGE, ...reply.usage } : undefined,
  };
}
