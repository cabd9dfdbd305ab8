import type { ErrorInfo } from '../../common/errors.js';
import type { TokenUsage } from '../../common/usage.js';
import type { RunStatus } from '../../records/types.js';
import type { LineRange } from './citations/source-text.js';

export const SCOPES = ['uncommitted', 'staged', 'branch', 'commit'] as const;
/** Worst first. */
export const SEVERITIES = ['critical', 'high', 'medium', 'low'] as const;
export const VERDICTS = ['approve', 'request_changes'] as const;
export const LEFT_OUT_REASONS = {
  secret: 'may hold secrets',
  filtered: 'under a git filter, may hold secrets',
  denied: "a reviewer's settings deny reading it",
  binary: 'binary',
  cut_short: 'cut short at the size budget',
  over_budget: 'over the size budget',
} as const;
export const CITATION_NOTE =
  'A checked citation shows that the quoted code is there, not that the claim about it is true.';
export const REVIEW_TIMEOUT_SECONDS = 900;

export type Scope = (typeof SCOPES)[number];
export type Severity = (typeof SEVERITIES)[number];
export type ReviewVerdict = (typeof VERDICTS)[number];
export type Citation = 'verified' | 'moved' | 'not_found';

export interface ReviewRequest {
  cwd: string;
  scope?: Scope;
  ref?: string;
  paths?: string[];
  focus?: string;
  agents?: string[];
  timeoutSeconds?: number;
}

/** What one reviewer said of one problem. */
export interface Remark {
  member: string;
  severity: Severity;
  title: string;
  detail: string;
  line: number | null;
  citation: Citation;
}

/** Where a finding points, once checked. */
export interface Place {
  /** Relative to `cwd`. */
  file: string;
  line: number | null;
  quote: string;
  citation: Citation;
  /** What the reviewer wrote, where `line` corrects it. */
  citedLine?: number;
  /** The change removes the quoted code, so `line` counts in the file as it was before. */
  deleted?: true;
}

/** The place and the words are those of the first in `foundBy`; `severity` is the worst that any of them gave. */
export interface Finding extends Place, Omit<Remark, 'member'> {
  foundBy: string[];
  alsoSaid?: Remark[];
}

/** The lines around a citation, in the reviewed version of its file. */
export interface Excerpt {
  firstLine: number;
  lines: string[];
  cited: LineRange;
}

/** One reviewer's finding, with its citation checked. */
export interface CheckedFinding extends Place, Remark {
  code?: Excerpt;
}

export interface FindingWithCode extends Finding {
  code?: Excerpt;
}

export interface Reviewer {
  member: string;
  status: RunStatus;
  verdict: ReviewVerdict | null;
  summary: string | null;
  /** The answer as it came, if it never became valid JSON. */
  prose?: string;
  runId: string;
  /** The run that was asked to correct the answer's form. `usage` and `durationMs` include it. */
  repairRunId?: string;
  usage?: TokenUsage;
  durationMs: number;
  warnings?: string[];
  error?: ErrorInfo;
}

export interface LeftOut {
  file: string;
  reason: keyof typeof LEFT_OUT_REASONS;
}

export interface ChangeSummary {
  scope: Scope;
  description: string;
  files: number;
  /** The first of the changed files whose diff the reviewers were not given. */
  leftOut: LeftOut[];
  leftOutCount: number;
}

export interface ReviewResult {
  /** At least one reviewer gave a valid review. It says nothing of what they found. */
  ok: boolean;
  runId: string;
  status: RunStatus;
  cwd: string;
  change: ChangeSummary;
  /** Of all findings, also where a result that was cut to fit lists fewer. */
  counts: Record<Severity, number>;
  findings: Finding[];
  reviewers: Reviewer[];
  warnings: string[];
  error?: ErrorInfo;
}

/** A review that ended before any reviewer was asked. */
export interface ReviewRefusal {
  ok: false;
  status: RunStatus;
  error: ErrorInfo;
}
