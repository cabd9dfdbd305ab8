import * as z from 'zod';

const MAX_TEXT_CHARS = 2_000_000;

/** Checked but not listed: a limit that no sound call comes near would only cost the host's model tokens. */
export function boundedText(maxChars = MAX_TEXT_CHARS): z.ZodString {
  return z.string().refine((text) => text.length <= maxChars, `Too long: at most ${maxChars} characters`);
}

export function filledText(maxChars?: number): z.ZodString {
  return boundedText(maxChars).refine((text) => text.trim() !== '', 'Must not be blank');
}

export const readableCwd = boundedText(4096).optional().describe('Absolute directory that a CLI agent may read');
