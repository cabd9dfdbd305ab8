import type * as z from 'zod';
import { HubError, type ErrorInfo, type Failure } from '../common/errors.js';
import type { CallContext, Hub } from '../hub/hub.js';
import type { Redact } from '../policy/redact.js';
import type { MemberRun, WorkflowOutcome } from '../records/outcomes.js';
import type { Mode } from '../records/schemas.js';
import type { RunRecord } from '../records/types.js';

export const START_AGAIN = 'Start it again if it is still wanted.';

/** Work that the hub does with several runs. Its row in the registry gives it jobs, records, `show` and `report`. */
export interface Workflow<Request extends object = object, Outcome extends WorkflowOutcome = WorkflowOutcome> {
  kind: Outcome['kind'];
  request: z.ZodType<Request>;
  /** Also checks a stored outcome. */
  outcome: z.ZodType<Outcome>;
  /** Checks the request, calls `start.open` once, and does the work. What it throws becomes an unfinished outcome. */
  run(hub: Hub, request: Request, start: WorkflowStart): Promise<Outcome>;
  /** The outcome that its journalled steps add up to. Without one, the caller gets the members' runs alone. */
  recover?(hub: Hub, work: UnfinishedWork): Outcome | undefined;
  summarize(outcome: Outcome, word: (failure: Failure) => ErrorInfo): Summary;
}

export interface WorkflowStart {
  signal: AbortSignal;
  background?: boolean;
  /** Makes the record. A refusal before this leaves none. */
  open(opening: Opening): OpenWorkflow;
  /** An earlier run or workflow, and its outcome if it has ended. Throws `run_not_found`. */
  recall: (runId: string) => Promise<{ record: RunRecord; outcome?: object }>;
}

export interface Opening {
  /** The real path, if it is allowed. */
  cwd?: string;
  title: string;
  /** Read-only by default. */
  mode?: Mode;
  /** The sum of the time limits of the runs that may have to follow one another. */
  agentSeconds: number;
}

export interface OpenWorkflow {
  runId: string;
  /** To pass on to its runs. Its signal aborts on cancellation and at the deadline. */
  context: CallContext;
  /** Journals a finished step, which must be redacted. */
  saveStep: (step: object) => void;
  /** Takes secrets that the work has found out of the stored request. */
  redactRequest: (redact: Redact) => void;
}

/** What is left of a workflow that did not reach its end. */
export interface UnfinishedWork extends Required<Pick<WorkflowOutcome, 'runId' | 'status' | 'cwd' | 'failure'>> {
  /** Every run that had begun, in that order, each ended. */
  members: MemberRun[];
  readSteps: <Step>(schema: z.ZodType<Step>) => Step[];
}

/** What the front ends show of an outcome, besides its status, failure, warnings and members. */
export interface Summary {
  /** The workflow's own fields in a JSON result. */
  fields: object;
  /** The same in full, where `fields` shortens them. */
  wholeFields?: object;
  /** A closing line under the members' answers. */
  note?: string;
  /** What a terminal prints in place of the members' answers. */
  markdown?: () => string;
}

export function cancellationOf(kind: string): HubError {
  return new HubError('cancelled', `The ${kind} was cancelled.`, START_AGAIN);
}
