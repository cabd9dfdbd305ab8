import * as z from 'zod';
import type { ErrorCode } from '../common/error-codes.js';
import type { Failure } from '../common/errors.js';
import {
  commandSchema,
  failureSchema,
  FallbackFrom,
  fileChangeSchema,
  Mode,
  RunStatus,
  toolSchema,
  usageSchema,
} from './schemas.js';

/** How one turn of one agent ended. */
export const RunOutcome = z.object({
  kind: z.literal('run'),
  agent: z.string(),
  /** Where the CLI or its settings name it. */
  model: z.string().optional(),
  fallbackFrom: FallbackFrom.optional(),
  runId: z.string(),
  status: RunStatus,
  cwd: z.string(),
  mode: Mode,
  finalMessage: z.string().nullable(),
  failure: failureSchema.optional(),
  warnings: z.array(z.string()),
  exitCode: z.number().nullable(),
  signal: z.string().nullable(),
  durationMs: z.number(),
  sandbox: z.enum(['os', 'permissions']).optional(),
  usage: usageSchema.optional(),
  changedFiles: z.array(z.string()).optional(),
  diffSummary: z.object({ files: z.number(), insertions: z.number(), deletions: z.number() }).optional(),
  /** Where an isolated run worked. */
  worktree: z.string().optional(),
  sessionId: z.string().nullable(),
  truncated: z.boolean(),
  activity: z.object({
    commands: z.array(commandSchema),
    tools: z.array(toolSchema),
    fileChanges: z.array(fileChangeSchema),
  }),
  /** The CLI's own events, if the caller asked for them. */
  events: z.array(z.unknown()).optional(),
});
export type RunOutcome = z.infer<typeof RunOutcome>;

export const MemberRun = z.object({
  /** `NAME` or `NAME:MODEL`. */
  member: z.string(),
  run: RunOutcome,
});
export type MemberRun = z.infer<typeof MemberRun>;

/** What the outcome of every workflow has. A workflow extends it with its `kind` and its own fields. */
export const WorkflowOutcome = z.object({
  runId: z.string(),
  status: RunStatus,
  cwd: z.string(),
  failure: failureSchema.optional(),
  warnings: z.array(z.string()),
  /** The runs whose answers the caller gets as they are. */
  members: z.array(MemberRun).optional(),
});
export type WorkflowOutcome = z.infer<typeof WorkflowOutcome> & { kind: string };

/** A call that was refused, or a workflow that ended before it had an outcome of its own kind. */
export const UnfinishedOutcome = z.object({
  kind: z.literal('unfinished'),
  runId: z.string().optional(),
  status: RunStatus,
  cwd: z.string().optional(),
  failure: failureSchema,
  members: z.array(MemberRun).optional(),
});
export type UnfinishedOutcome = z.infer<typeof UnfinishedOutcome>;

const STATUS_BY_CODE: Partial<Record<ErrorCode, RunStatus>> = {
  timeout: 'timed_out',
  cancelled: 'cancelled',
  interrupted: 'interrupted',
};

export function statusAfter({ code }: Failure): RunStatus {
  return STATUS_BY_CODE[code] ?? 'failed';
}
