import type { TokenUsage } from '../common/usage.js';
import type { RunStatus } from '../records/schemas.js';
import type { PatchState } from '../workflows/history/patch-state.js';
import type { Finding, FindingWithCode, LeftOut, ReviewVerdict } from '../workflows/review/types.js';
import type { SolveOutcome } from '../workflows/solve/types.js';

/** All that a page shows. Every string is plain text unless it says Markdown, and must already be redacted. */
export interface Page {
  /** `run`, or the kind of a workflow. */
  kind: string;
  title: string;
  /** A banner above everything else, such as "The model was scripted". */
  notice?: string;
  /** Short labelled values under the title, such as the directory and the date. */
  facts?: Fact[];
  prompt?: string;
  errors?: string[];
  warnings?: string[];
  columns: Column[];
  findings?: FindingWithCode[];
  /** Of an earlier review. */
  fixed?: Finding[];
  dismissed?: Finding[];
  solve?: Solve;
  /** A unified diff, as git prints it. */
  diff?: string;
  leftOut?: LeftOut[];
  /** What had become of a run's patch, of each candidate's or of each proof's, when the page was written. */
  patches?: Patch[];
  /** Further sections of labelled values, at the end. */
  tables?: { title: string; rows: Fact[] }[];
  /** A closing line. */
  note?: string;
}

/** The candidates are in the order of the columns. */
export interface Solve {
  outcome: SolveOutcome;
  /** Each candidate's unified diff. */
  diffs: string[];
}

export interface Patch {
  runId: string;
  state: PatchState;
}

export type Fact = readonly [label: string, value: string];

/** One agent's part. */
export interface Column {
  name: string;
  status: RunStatus;
  verdict?: ReviewVerdict;
  /** Markdown. */
  answer: string | null;
  durationMs?: number;
  usage?: TokenUsage;
  /** Shown beside the time and tokens. */
  facts?: Fact[];
  errors?: string[];
  warnings?: string[];
  steps?: Step[];
}

export interface Step {
  /** Since the agent started. */
  atMs: number;
  kind: 'said' | 'ran' | 'used' | 'changed' | 'retried' | 'denied' | 'warned' | 'answered' | 'failed';
  text: string;
  /** Shown when the step is opened, such as a command's output. */
  detail?: string;
}
