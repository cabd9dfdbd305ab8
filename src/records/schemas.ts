// The parts that records, journals and outcomes share, as they are checked when read from disk.
import * as z from 'zod';
import { FAILURE_KINDS, isErrorCode, type ErrorCode } from '../common/error-codes.js';
import type { Failure } from '../common/errors.js';
import { isTerm, type Term } from '../common/remedy.js';
import type { TokenUsage, Usage } from '../common/usage.js';

export const Mode = z.enum(['read_only', 'workspace_write']);
export type Mode = z.infer<typeof Mode>;

export const RunStatus = z.enum(['queued', 'running', 'succeeded', 'failed', 'timed_out', 'cancelled', 'interrupted']);
export type RunStatus = z.infer<typeof RunStatus>;

export const tokenUsageSchema = z.object({
  inputTokens: z.number(),
  cachedInputTokens: z.number(),
  outputTokens: z.number(),
  costUsd: z.number().optional(),
}) satisfies z.ZodType<TokenUsage>;

export const usageSchema = tokenUsageSchema.extend({
  byModel: z.record(z.string(), tokenUsageSchema).optional(),
}) satisfies z.ZodType<Usage>;

export const errorCodeSchema = z.custom<ErrorCode>(isErrorCode);

/** Who was asked first, and why another stood in. */
export const FallbackFrom = z.object({ member: z.string(), code: errorCodeSchema });
export type FallbackFrom = z.infer<typeof FallbackFrom>;

export const failureSchema: z.ZodType<Failure> = z.object({
  code: errorCodeSchema,
  message: z.string(),
  kind: z.enum(FAILURE_KINDS),
  retryAt: z.string().optional(),
  remedy: z.array(z.union([z.string(), z.object({ term: z.custom<Term>(isTerm) })])),
});

export const commandSchema = z.object({
  command: z.string(),
  exitCode: z.number().optional(),
  status: z.string().optional(),
  outputPreview: z.string().optional(),
});
export const toolSchema = z.object({ tool: z.string(), status: z.string().optional(), target: z.string().optional() });
export const fileChangeSchema = z.object({ path: z.string(), kind: z.string().optional() });
