import * as z from 'zod';
import { WorkflowOutcome } from '../../records/outcomes.js';
import { failureSchema, RunStatus, tokenUsageSchema } from '../../records/schemas.js';
import { LEFT_OUT_REASONS, SCOPES, SEVERITIES, VERDICTS } from './terms.js';

export type Scope = (typeof SCOPES)[number];
export type Severity = (typeof SEVERITIES)[number];
export type ReviewVerdict = (typeof VERDICTS)[number];

const Citation = z.enum(['verified', 'moved', 'not_found']);
export type Citation = z.infer<typeof Citation>;

export const ReviewRequest = z.object({
  cwd: z.string(),
  scope: z.enum(SCOPES).optional(),
  ref: z.string().optional(),
  paths: z.array(z.string()).optional(),
  focus: z.string().optional(),
  agents: z.array(z.string()).optional(),
  timeoutSeconds: z.number().optional(),
});
export type ReviewRequest = z.infer<typeof ReviewRequest>;

/** What one reviewer said of one problem. */
const Remark = z.object({
  member: z.string(),
  severity: z.enum(SEVERITIES),
  title: z.string(),
  detail: z.string(),
  line: z.number().nullable(),
  citation: Citation,
});
export type Remark = z.infer<typeof Remark>;

/** Where a finding points, once checked. */
const Place = z.object({
  /** Relative to `cwd`. */
  file: z.string(),
  line: z.number().nullable(),
  quote: z.string(),
  citation: Citation,
  /** What the reviewer wrote, where `line` corrects it. */
  citedLine: z.number().optional(),
  /** The change removes the quoted code, so `line` counts in the file as it was before. */
  deleted: z.literal(true).optional(),
});
export type Place = z.infer<typeof Place>;

/** The place and the words are those of the first in `foundBy`; `severity` is the worst that any of them gave. */
export const Finding = Remark.omit({ member: true }).extend({
  ...Place.shape,
  foundBy: z.array(z.string()),
  alsoSaid: z.array(Remark).optional(),
});
export type Finding = z.infer<typeof Finding>;

/** The lines around a citation, in the reviewed version of its file. */
export const Excerpt = z.object({
  firstLine: z.number(),
  lines: z.array(z.string()),
  cited: z.object({ first: z.number(), last: z.number() }),
});
export type Excerpt = z.infer<typeof Excerpt>;

/** One reviewer's finding, with its citation checked. */
const CheckedFinding = Remark.extend({ ...Place.shape, code: Excerpt.optional() });
export type CheckedFinding = z.infer<typeof CheckedFinding>;

export interface FindingWithCode extends Finding {
  code?: Excerpt;
}

const Reviewer = z.object({
  member: z.string(),
  status: RunStatus,
  verdict: z.enum(VERDICTS).nullable(),
  summary: z.string().nullable(),
  /** The answer as it came, if it never became valid JSON. */
  prose: z.string().optional(),
  runId: z.string(),
  /** The run that was asked to correct the answer's form. `usage` and `durationMs` include it. */
  repairRunId: z.string().optional(),
  usage: tokenUsageSchema.optional(),
  durationMs: z.number(),
  warnings: z.array(z.string()).optional(),
  failure: failureSchema.optional(),
});
export type Reviewer = z.infer<typeof Reviewer>;

const LeftOut = z.object({
  file: z.string(),
  reason: z.custom<keyof typeof LEFT_OUT_REASONS>((reason) => Object.hasOwn(LEFT_OUT_REASONS, String(reason))),
});
export type LeftOut = z.infer<typeof LeftOut>;

const ChangeSummary = z.object({
  scope: z.enum(SCOPES),
  description: z.string(),
  files: z.number(),
  /** The first of the changed files whose diff the reviewers were not given. */
  leftOut: z.array(LeftOut),
  leftOutCount: z.number(),
});
export type ChangeSummary = z.infer<typeof ChangeSummary>;

/** The change is worked out, and the reviewers are about to be asked. */
const ChangeStep = z.object({ step: z.literal('change'), change: ChangeSummary, warnings: z.array(z.string()) });
export type ChangeStep = z.infer<typeof ChangeStep>;

/** One reviewer has ended, and its citations are checked. A later step of the same reviewer replaces it. */
const ReviewerStep = z.object({
  step: z.literal('reviewer'),
  reviewer: Reviewer,
  findings: z.array(CheckedFinding),
  /** The answer of each of the reviewer's runs, by run id, without the secrets in the cited files. */
  answers: z.record(z.string(), z.string().nullable()),
  warnings: z.array(z.string()),
});
export type ReviewerStep = z.infer<typeof ReviewerStep>;

export const ReviewStep = z.discriminatedUnion('step', [ChangeStep, ReviewerStep]);

/** A review has succeeded if at least one reviewer gave a valid review, whatever they found. */
export const ReviewOutcome = WorkflowOutcome.extend({
  kind: z.literal('review'),
  change: ChangeSummary,
  findings: z.array(Finding),
  reviewers: z.array(Reviewer),
});
export type ReviewOutcome = z.infer<typeof ReviewOutcome>;
