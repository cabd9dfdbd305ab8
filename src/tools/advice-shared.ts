import type { CallToolResult } from '@modelcontextprotocol/server';
import * as z from 'zod';
import { asHubError } from '../common/errors.js';
import type { ToolCall } from './tool.js';

const MAX_TEXT_CHARS = 2_000_000;

/** Checked but not listed: a limit that no sound call comes near would only cost the host's model tokens. */
export function boundedText(maxChars = MAX_TEXT_CHARS): z.ZodString {
  return z.string().refine((text) => text.length <= maxChars, `Too long: at most ${maxChars} characters`);
}

export function filledText(maxChars?: number): z.ZodString {
  return boundedText(maxChars).refine((text) => text.trim() !== '', 'Must not be blank');
}

export const readableCwd = boundedText(4096).optional().describe('Absolute directory that a CLI agent may read');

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
