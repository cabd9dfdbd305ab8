import * as z from 'zod';
import type { JsonObject } from '../../common/json.js';
import { findJsonObjects, foldKeyword } from '../../common/model-json.js';

const VERDICTS = ['proceed', 'revise', 'stop', 'need_more'] as const;
const CONFIDENCES = ['low', 'medium', 'high'] as const;
const LISTS = ['recommendations', 'risks', 'checks', 'openQuestions'] as const;

const list = z.preprocess((value) => value ?? [], z.array(z.string()));

export const Advice = z.object({
  verdict: z.preprocess(foldKeyword, z.enum(VERDICTS)),
  summary: z.string().trim().min(1),
  confidence: z.preprocess(foldKeyword, z.enum(CONFIDENCES)),
  recommendations: list,
  risks: list,
  checks: list,
  openQuestions: list,
});

export type Advice = z.infer<typeof Advice>;

/** Only what both OpenAI's strict mode and Anthropic's structured output accept. */
export const ADVICE_SCHEMA: JsonObject = {
  type: 'object',
  properties: {
    verdict: { type: 'string', enum: VERDICTS },
    summary: { type: 'string' },
    confidence: { type: 'string', enum: CONFIDENCES },
    ...Object.fromEntries(LISTS.map((name) => [name, { type: 'array', items: { type: 'string' } }])),
  },
  required: Object.keys(Advice.shape),
  additionalProperties: false,
};

/** The advice in a reply, or what is wrong with it. Of several objects the last counts: any before it are drafts. */
export function parseAdvice(text: string): { advice: Advice } | { problem: string } {
  const objects = findJsonObjects(text);
  const candidate = objects.findLast((object) => 'verdict' in object) ?? objects.at(-1);
  if (!candidate) return { problem: 'it holds no complete JSON object' };
  const parsed = Advice.safeParse({ openQuestions: candidate.open_questions, ...candidate });
  if (parsed.success) return { advice: parsed.data };
  const issues = parsed.error.issues.slice(0, 10).map(({ path, message }) => `${path.join('.')}: ${message}`);
  return { problem: issues.join('; ') };
}
