import * as z from 'zod';
import { DiffSummary } from '../../git/tree-diff.js';
import { WorkflowOutcome } from '../../records/outcomes.js';
import { failureSchema, FallbackFrom, RunStatus, tokenUsageSchema } from '../../records/schemas.js';
import { CheckResult } from '../checks/check-result.js';
import { MergedFinding } from '../review/types.js';

export const SolveRequest = z.object({
  prompt: z.string(),
  cwd: z.string(),
  agents: z.array(z.string()).optional(),
  /** Command lines. Without any, the project's. */
  check: z.array(z.string()).optional(),
  rounds: z.number().optional(),
  review: z.boolean().optional(),
  effort: z.string().optional(),
  timeoutSeconds: z.number().optional(),
});
export type SolveRequest = z.infer<typeof SolveRequest>;

/** What a member's runs say of it. */
const Work = z.object({
  member: z.string(),
  model: z.string().optional(),
  fallbackFrom: FallbackFrom.optional(),
  /** Its last run in its worktree. */
  runId: z.string(),
  status: RunStatus,
  sessionId: z.string().optional(),
  changedFiles: z.array(z.string()),
  diffSummary: DiffSummary,
  usage: tokenUsageSchema.optional(),
  durationMs: z.number(),
  /** How often it was shown a failure. */
  rounds: z.number(),
  /** It answered that the task cannot be done. */
  gaveUp: z.literal(true).optional(),
  /** Its own words, where they stand in place of a patch. */
  answer: z.string().optional(),
  failure: failureSchema.optional(),
  warnings: z.array(z.string()),
});
export type Work = z.infer<typeof Work>;

/** What the hub itself found of a patch. Null means that it was not run. */
const Evidence = z.object({
  checks: z.array(CheckResult),
  passed: z.boolean().nullable(),
  changedTests: z.array(z.string()),
  passedOriginalTests: z.boolean().nullable(),
  /** The checks fail on the starting state with its tests, and pass on its patch. */
  testsFailOnStart: z.boolean().nullable(),
  /** Tests that it added and that `passedOriginalTests` kept, because the checks have none to run without them. */
  keptTests: z.number(),
  crossChecks: z.array(z.object({ member: z.string(), passed: z.boolean() })),
  /** Lines added and removed outside the tests and their configuration. */
  codeLines: z.number(),
  /** Code files that gain a line which can end a test run early, or tell that it is in one. */
  suspectFiles: z.array(z.string()).optional(),
  findings: z.array(MergedFinding).optional(),
  reviewedBy: z.array(z.string()).optional(),
});
export type Evidence = z.infer<typeof Evidence>;

const Candidate = Work.extend(Evidence.shape);
export type Candidate = z.infer<typeof Candidate>;

const Baseline = z.object({
  checks: z.array(CheckResult),
  /** The checks that failed once on the starting state, and passed when they were run again. */
  flaky: z.array(z.string()).optional(),
});
export type Baseline = z.infer<typeof Baseline>;

/** The starting state was checked. A later such step replaces it. */
const BaselineStep = z.object({ step: z.literal('baseline'), baseline: Baseline, warnings: z.array(z.string()) });

/** More is known of the patch that a run left. A later step for the same run replaces it. */
const EvidenceStep = z.object({ step: z.literal('evidence'), runId: z.string(), evidence: Evidence });

export const SolveStep = z.discriminatedUnion('step', [BaselineStep, EvidenceStep]);
export type SolveStep = z.infer<typeof SolveStep>;

/** A solve has succeeded if it ran, whether or not it recommends a patch. */
export const SolveOutcome = WorkflowOutcome.extend({
  kind: z.literal('solve'),
  baseline: Baseline,
  /** Best first. */
  candidates: z.array(Candidate),
  recommended: z.string().nullable(),
  reason: z.string(),
  /** Of all runs, the reviews included. */
  usage: tokenUsageSchema.optional(),
});
export type SolveOutcome = z.infer<typeof SolveOutcome>;
