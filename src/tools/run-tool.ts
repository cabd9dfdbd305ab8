import type { CallToolResult } from '@modelcontextprotocol/server';
import * as z from 'zod';
import type { Hub } from '../hub/hub.js';
import type { RunRequest } from '../runs/request.js';
import { background, shortText, timeoutSeconds } from './arguments.js';
import { callOrStartJob } from './call-or-job.js';
import type { Tool, ToolCall } from './tool.js';

const FIXED_OPTIONS = {
  model: shortText,
  effort: shortText.describe('e.g. low, high'),
  session_id: shortText.describe('Continue this sessionId'),
  output_mode: z.enum(['final', 'events']).optional(),
  background,
  isolation: z.enum(['none', 'worktree']).optional(),
};

type RunOptions = typeof FIXED_OPTIONS & { timeout_seconds: ReturnType<typeof timeoutSeconds> };

/** The arguments that all tools share which run one agent. */
export function runOptions(hub: Hub): RunOptions {
  return { ...FIXED_OPTIONS, timeout_seconds: timeoutSeconds(hub) };
}

export function runToolHints({ settings }: Hub): Pick<Tool, 'readOnly' | 'destructive' | 'openWorld' | 'alwaysLoad'> {
  return { readOnly: !settings.allowWrite, destructive: true, openWorld: true, alwaysLoad: true };
}

export function runOneAgent(
  args: z.output<z.ZodObject<RunOptions>> & { prompt: string; cwd: string },
  chosen: Pick<RunRequest, 'agent' | 'mode' | 'persona' | 'mayFallBack'>,
  call: ToolCall,
): Promise<CallToolResult> {
  const { prompt, cwd, model, effort, isolation } = args;
  const request: RunRequest = {
    ...chosen,
    prompt,
    cwd,
    model,
    effort,
    isolation,
    sessionId: args.session_id,
    timeoutSeconds: args.timeout_seconds,
    outputMode: args.output_mode,
  };
  return callOrStartJob({ kind: 'run', request }, args.background, call);
}
