import type { CallToolResult } from '@modelcontextprotocol/server';
import { asHubError } from '../common/errors.js';
import { asArray, isObject } from '../common/json.js';
import type { ToolCall } from './tool.js';

/** Hosts differ in which of the two they show to the model, so both hold the same object. */
export function jsonReply(result: object): CallToolResult {
  return { content: [{ type: 'text', text: JSON.stringify(result) }], structuredContent: { ...result } };
}

/** For the tools that answer in prose, where a refusal is prose too. */
export async function proseReply({ hub }: ToolCall, answer: () => Promise<CallToolResult>): Promise<CallToolResult> {
  try {
    return await answer();
  } catch (thrown) {
    const error = asHubError(thrown);
    if (!error) throw thrown;
    const text = hub.redact(`Error: ${error.message} (${error.code})\n${error.hint}`);
    return { content: [{ type: 'text', text }], isError: true };
  }
}

/** Adds to `warnings` of a JSON result, and a block of its own to one in prose. */
export function withWarning(reply: CallToolResult, warning: string): CallToolResult {
  const result = reply.structuredContent;
  if (!isObject(result)) {
    // A reply in prose has always been one block.
    const texts = reply.content.flatMap((block) => (block.type === 'text' ? block.text : []));
    return { ...reply, content: [{ type: 'text', text: [...texts, `Warning: ${warning}`].join('\n\n') }] };
  }
  return { ...reply, ...jsonReply({ ...result, warnings: [...asArray(result.warnings), warning] }) };
}
