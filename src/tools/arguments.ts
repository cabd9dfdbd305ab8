import * as z from 'zod';
import { MIN_TIMEOUT_SECONDS } from '../config/agent-settings.js';
import type { Hub } from '../hub/hub.js';
import { MAX_MEMBERS } from '../runs/members.js';

// Codex strips defaults and bounds from a schema, so descriptions state the ones that matter.

export const prompt = z.string().min(1).max(100_000);
export const cwd = z.string().min(1).max(4096).describe('Absolute path');
export const shortText = z.string().max(200).optional();
export const mode = z.enum(['read_only', 'workspace_write']).optional();
export const background = z.boolean().optional().describe('Return a runId at once');
export const agents = z.array(z.string().max(200)).max(MAX_MEMBERS).optional().describe('NAME or NAME:MODEL each');
export const runId = z.string().max(200);

export function timeoutSeconds({ settings }: Hub, usual = 300): z.ZodOptional<z.ZodNumber> {
  const { maxTimeoutSeconds } = settings;
  const description = `${MIN_TIMEOUT_SECONDS}-${maxTimeoutSeconds}, default ${Math.min(usual, maxTimeoutSeconds)}`;
  return z.number().int().min(MIN_TIMEOUT_SECONDS).max(maxTimeoutSeconds).optional().describe(description);
}
