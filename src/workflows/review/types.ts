import * as z from 'zod';
import { VERIFY_LEVELS } from '../../config/agent-settings.js';
import { WorkflowOutcome } from '../../records/outcomes.js';
import { failureSchema, FallbackFrom, RunStatus, tokenUsageSchema } from '../../records/schemas.js';
import { withIds } from './finding-ids.js';
import { LEFT_OUT_REASONS, SCOPES, SEVERITIES, STANDINGS, VERDICTS } from './terms.js';

export type Scope = (typeof SCOPES)[number];
export type Severity = (typeof SEVERITIES)[number];
export type Standing = (typeof STANDINGS)[number];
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
  verify: z.enum(VERIFY_LEVELS).optional(),
  /** A review's run id, or `last`. */
  previous: z.string().optional(),
  /** Ids of findings in `previous`. */
  dismiss: z.array(z.string()).optional(),
  /** Globs of paths to leave out. */
  exclude: z.array(z.string()).optional(),
  effort: z.string().optional(),
  minReviewers: z.number().optional(),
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
  /** Where it is not the finding's own file. */
  file: z.string().optional(),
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
export const MergedFinding = Remark.omit({ member: true }).extend({
  ...Place.shape,
  foundBy: z.array(z.string()),
  alsoSaid: z.array(Remark).optional(),
});
export type MergedFinding = z.infer<typeof MergedFinding>;

/** The code that an examiner quoted against a finding, and that the hub found there. */
const Ground = z.object({ file: z.string(), line: z.number().nullable(), quote: z.string() });
export type Ground = z.infer<typeof Ground>;

/** A test that the hub saw fail on the reviewed code, and pass with a fix. */
const Proof = z.object({
  /** The run whose patch holds both. */
  runId: z.string(),
  member: z.string(),
  command: z.string(),
  /** The end of the command's output without the fix, and with it. */
  before: z.string(),
  after: z.string(),
  /** The test's files, and their diff. */
  tests: z.array(z.string()),
  test: z.string(),
  /** The same for the fix. */
  fixedFiles: z.array(z.string()),
  fix: z.string(),
});
export type Proof = z.infer<typeof Proof>;

// The defaults are for reviews that were stored before findings had these fields.
const Finding = z.object({
  id: z.string().default(''),
  ...MergedFinding.shape,
  standing: z.enum(STANDINGS).default('unexamined'),
  examinedBy: z.array(z.string()).optional(),
  /** Why it has this standing, or why it counts as fixed. */
  reason: z.string().optional(),
  ground: Ground.optional(),
  proof: Proof.optional(),
  /** Why an attempt to prove it showed nothing. */
  unproven: z.string().optional(),
  /** That attempt was cut short, so a later review makes another. */
  proverFailed: z.literal(true).optional(),
  progress: z.enum(['new', 'open']).optional(),
  /** The quoted code was there in an earlier review, and is not now. `line` is where it was. */
  codeChanged: z.literal(true).optional(),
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

export interface MergedWithCode extends MergedFinding {
  code?: Excerpt;
}

const FindingWithCode = Finding.extend({ code: Excerpt.optional() });
export type FindingWithCode = z.infer<typeof FindingWithCode>;

const Reviewer = z.object({
  member: z.string(),
  model: z.string().optional(),
  fallbackFrom: FallbackFrom.optional(),
  status: RunStatus,
  verdict: z.enum(VERDICTS).nullable(),
  summary: z.string().nullable(),
  /** The answer as it came, if some or all of it could not be read. */
  prose: z.string().optional(),
  runId: z.string(),
  sessionId: z.string().optional(),
  /** The run that was asked to correct the answer's form. `usage` and `durationMs` include it. */
  repairRunId: z.string().optional(),
  usage: tokenUsageSchema.optional(),
  durationMs: z.number(),
  warnings: z.array(z.string()).optional(),
  failure: failureSchema.optional(),
});
export type Reviewer = z.infer<typeof Reviewer>;

/** The turn of an examiner or a prover. */
const Turn = Reviewer.omit({ verdict: true, summary: true });
export type Turn = z.infer<typeof Turn>;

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
  /** The files of the project's rules that the reviewers were given, if any. */
  rules: z.array(z.string()).optional(),
});
export type ChangeSummary = z.infer<typeof ChangeSummary>;

/** What a later review compares, to pay for nothing twice. */
const Identity = z.object({
  /** A digest of the diff and of what the reviewers were told with it. */
  brief: z.string(),
  /** The reviewed version of the repository. */
  tree: z.string(),
  /** With `blobs`, which holds the first changed files by name, this says what a file held once `tree` is gone. */
  base: z.string(),
  blobs: z.record(z.string(), z.string()),
  commit: z.string().optional(),
});
export type Identity = z.infer<typeof Identity>;

/** The change is worked out, and the reviewers are about to be asked. */
const ChangeStep = z.object({
  step: z.literal('change'),
  change: ChangeSummary,
  warnings: z.array(z.string()),
  identity: Identity.optional(),
  /** The labels of the reviewers and their stand-ins, which tell their runs from those of examiners and provers. */
  members: z.array(z.string()).optional(),
});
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

/** What an earlier review adds to this one. */
const Memory = z.object({
  previous: z.string(),
  fixed: z.array(Finding),
  dismissed: z.array(Finding),
  /** The diff is the same, so these reviewers of the earlier review were not asked again. */
  reused: z.array(Reviewer).optional(),
});
export type Memory = z.infer<typeof Memory>;

/** The findings are merged, named and matched with the earlier review's. */
const FindingsStep = z.object({
  step: z.literal('findings'),
  findings: z.array(FindingWithCode),
  memory: Memory.optional(),
  /** Earlier findings that no reviewer made again, and that a refutation would show to be fixed. */
  rechecks: z.array(z.object({ id: z.string(), isFileGone: z.boolean(), wasProven: z.boolean() })),
  /** Who will be asked to examine them. */
  examiners: z.array(z.string()),
  warnings: z.array(z.string()),
});
export type FindingsStep = z.infer<typeof FindingsStep>;

const Verdict = z.object({
  id: z.string(),
  /** As the examiner gave it. A refutation counts only with a `ground`. */
  standing: z.enum(['confirmed', 'uncertain', 'refuted']).optional(),
  reason: z.string(),
  ground: Ground.optional(),
  /** Why what it quoted is no ground. */
  groundless: z.string().optional(),
  /** Neither its file nor the finding's code has changed since the earlier review, so it shows no fix. */
  isOldGround: z.boolean().optional(),
  sameAs: z.string().optional(),
});
export type Verdict = z.infer<typeof Verdict>;

const ExaminerStep = z.object({
  step: z.literal('examiner'),
  examiner: Turn,
  verdicts: z.array(Verdict),
  /** How many findings it was given. */
  asked: z.number(),
});
export type ExaminerStep = z.infer<typeof ExaminerStep>;

const ProverStep = z.object({
  step: z.literal('prover'),
  prover: Turn.optional(),
  id: z.string(),
  proof: Proof.optional(),
  unproven: z.string().optional(),
  proverFailed: z.literal(true).optional(),
});
export type ProverStep = z.infer<typeof ProverStep>;

export const ReviewStep = z.discriminatedUnion('step', [
  ChangeStep,
  ReviewerStep,
  FindingsStep,
  ExaminerStep,
  ProverStep,
]);
export type ReviewStep = z.infer<typeof ReviewStep>;

/** A review has succeeded if enough reviewers gave a valid review, whatever they found. */
export const ReviewOutcome = WorkflowOutcome.extend({
  kind: z.literal('review'),
  change: ChangeSummary,
  identity: Identity.optional(),
  findings: z.array(Finding).transform((findings) => withIds(findings)),
  reviewers: z.array(Reviewer),
  examiners: z.array(Turn).optional(),
  provers: z.array(Turn).optional(),
  ...Memory.omit({ reused: true }).partial().shape,
});
export type ReviewOutcome = z.infer<typeof ReviewOutcome>;
