import * as z from 'zod';
import type { AnswerForm } from '../../common/ask-for-json.js';
import { asObject, type JsonObject } from '../../common/json.js';
import { foldKeyword } from '../../common/model-json.js';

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

export const ADVICE_FORM: AnswerForm<Advice> = {
  key: 'verdict',
  schema: z.preprocess((reply) => ({ openQuestions: asObject(reply).open_questions, ...asObject(reply) }), Advice),
};
