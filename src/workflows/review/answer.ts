import * as z from 'zod';
import { findJsonObjects, foldKeyword } from '../../common/model-json.js';
import { SEVERITIES, VERDICTS } from './types.js';

const MAX_PROBLEMS = 5;

const optionalText = z
  .string()
  .nullish()
  .transform((text) => text ?? '');
/** Also `"12"`, `"L12"` and `"12-14"`. */
const lineNumber = z
  .union([z.number(), z.string()])
  .nullish()
  .transform((line) => Number(/^L?(\d{1,9})/.exec(String(line).trim())?.[1]) || null);

const findingSchema = z.object({
  file: z.string(),
  line: lineNumber,
  quote: optionalText,
  title: z.string().trim().min(1),
  detail: optionalText,
  severity: z.preprocess(foldKeyword, z.enum(SEVERITIES)),
});
const answerSchema = z.object({
  verdict: z.preprocess(foldKeyword, z.enum(VERDICTS)),
  summary: z.string(),
  findings: z.array(findingSchema),
});

export type RawFinding = z.output<typeof findingSchema>;
export type ReviewReply = z.output<typeof answerSchema>;

/** Reads a reviewer's answer, or says what is wrong with it in words that the reviewer can act on. */
export function parseAnswer(text: string): { answer: ReviewReply } | { problem: string } {
  // The last one counts, since a draft or a quoted example comes before the answer. An earlier one never stands in for it.
  const candidate = findJsonObjects(text).findLast((object) => 'verdict' in object);
  if (!candidate) return { problem: 'It holds no valid JSON object with a "verdict".' };
  const parsed = answerSchema.safeParse(candidate);
  if (parsed.success) return { answer: parsed.data };
  const problems = parsed.error.issues
    .slice(0, MAX_PROBLEMS)
    .map(({ path, message }) => `${path.join('.')}: ${message}`);
  return { problem: `${problems.join('; ')}.` };
}
