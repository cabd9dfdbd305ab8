import * as z from 'zod';
import type { AnswerForm } from '../../common/ask-for-json.js';
import { foldKeyword } from '../../common/model-json.js';
import { SEVERITIES, VERDICTS } from './terms.js';

const optionalText = z
  .string()
  .nullish()
  .transform((text) => text ?? '');
/** Also `"12"`, `"L12"` and `"12-14"`. */
const lineNumber = z
  .union([z.number(), z.string()])
  .nullish()
  .catch(null)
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
  summary: optionalText,
  findings: z.array(findingSchema),
});

export type RawFinding = z.output<typeof findingSchema>;
export type ReviewReply = z.output<typeof answerSchema>;

export const REVIEW_FORM: AnswerForm<ReviewReply> = {
  key: 'verdict',
  listKey: 'findings',
  schema: answerSchema,
  defaults: { verdict: 'request_changes', summary: '' },
};
