import * as z from 'zod';
import { isObject } from '../common/json.js';
import type { ProcessId } from '../process/process-table.js';
import { FallbackFrom, Mode, RunStatus, usageSchema } from './schemas.js';

/** The small part of a run's record. Its request, journals, outcome and patch are files beside it. */
export const RunRecord = z.object({
  version: z.literal(1),
  runId: z.string(),
  /** `run`, or the kind of a workflow. */
  kind: z.string(),
  status: RunStatus,
  /** The real path. A record without one (a refused cwd, or the hub's empty directory) is found only by its id. */
  cwd: z.string().optional(),
  /** The start of the prompt, or what was reviewed. */
  title: z.string(),
  agent: z.string().optional(),
  label: z.string().optional(),
  model: z.string().optional(),
  /** The run was handed over, so `agent`, `label` and all that follows are the stand-in's. */
  fallbackFrom: FallbackFrom.optional(),
  mode: Mode.optional(),
  background: z.boolean().default(false),
  parentId: z.string().optional(),
  /** The runs of a workflow, in the order they began. */
  memberIds: z.array(z.string()).optional(),
  createdAt: z.string(),
  startedAt: z.string().optional(),
  /** When the run must have ended. */
  deadline: z.string().optional(),
  endedAt: z.string().optional(),
  /** An owner that lacks a field is one whose life cannot be verified, and no reason to hide its record. */
  owner: z.custom<ProcessId>(isObject),
  sessionId: z.string().optional(),
  activity: z.string().optional(),
  usage: usageSchema.optional(),
  worktreeId: z.string().optional(),
});
export type RunRecord = z.infer<typeof RunRecord>;
