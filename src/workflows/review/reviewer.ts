import { askForJson } from '../../common/ask-for-json.js';
import type { ErrorCode } from '../../common/error-codes.js';
import { HubError, toFailure } from '../../common/errors.js';
import { remedy, type Remedy } from '../../common/remedy.js';
import { clip } from '../../common/text.js';
import { sumUsage } from '../../common/usage.js';
import type { CallContext, Hub } from '../../hub/hub.js';
import type { RunOutcome } from '../../records/outcomes.js';
import type { RunRequest } from '../../runs/request.js';
import { runAgentForAnswer, type RunWithAnswer } from '../../runs/run-agent.js';
import type { RunOptions } from '../../runs/turn/state.js';
import { REVIEW_FORM, type ReviewReply } from './answer.js';
import type { ReportedFinding } from './citations/check.js';
import { bySeverity } from './merge.js';
import { repairPrompt } from './prompt.js';
import type { Reviewer, ReviewerStep } from './types.js';

/** Bounds the work of checking and merging. */
const MAX_FINDINGS = 200;
/** A repair only restates an answer. */
export const REPAIR_SECONDS = 180;
const MAX_REPEATED_CHARS = 60_000;

/** A run's own remedy for these is to continue its session, which gives no review. */
const REVIEW_REMEDIES: Partial<Record<ErrorCode, Remedy>> = {
  timeout: remedy`Review again with a larger ${'timeout'}, or use ${'background'}.`,
  stalled: ['Review again. Raise AGENT_STALL_SECONDS if long silences are normal for this model.'],
  empty_answer: ['Review again, or use another model.'],
  cancelled: ['Review again if this opinion is still wanted.'],
  interrupted: ['Review again if this opinion is still wanted.'],
};

export type ReviewerRequest = Omit<RunRequest, 'mode'> & { label: string; timeoutSeconds: number };

export interface ReviewerAnswer {
  reviewer: Reviewer;
  reported: ReportedFinding[];
  answers: ReviewerStep['answers'];
}

/** Asks one reviewer, and once more if its answer is not in the form asked for. It never throws, and does not redact. */
export async function askReviewer(
  hub: Hub,
  request: ReviewerRequest,
  context: CallContext,
  options?: RunOptions,
): Promise<ReviewerAnswer> {
  const run = (more: Partial<RunRequest>): Promise<RunWithAnswer> =>
    runAgentForAnswer(hub, { ...request, ...more, mode: 'read_only' }, context, options);
  const { reading, first, repair } = await askForJson({
    form: REVIEW_FORM,
    ask: () => run({}),
    askToRepair: (problem, { sessionId, finalMessage }) =>
      run({
        prompt: repairPrompt(problem, sessionId ? undefined : clip(finalMessage ?? '', MAX_REPEATED_CHARS)),
        sessionId: sessionId ?? undefined,
        timeoutSeconds: Math.min(request.timeoutSeconds, REPAIR_SECONDS),
      }),
    textOf: ({ rawAnswer }) => rawAnswer,
    isComplete: ({ failure }) => !failure,
    signal: context.signal,
  });

  const reviewer = describeReviewer(request.label, first, repair);
  const answers = Object.fromEntries(
    [first, repair ?? []].flat().map(({ runId, finalMessage }) => [runId, finalMessage]),
  );
  if (reading.problem === undefined) return { ...withAnswer(reviewer, reading.value), answers };
  if (first.rawAnswer.trim()) reviewer.prose = first.rawAnswer;
  if (!first.failure) {
    const why = repair?.failure ? `The repair turn failed: ${repair.failure.message}` : `${reading.problem}.`;
    reviewer.status = 'failed';
    reviewer.failure = toFailure(new HubError('invalid_response', `The answer is not a review in JSON. ${why}`));
  }
  return { reviewer, reported: [], answers };
}

/** A reviewer without a verdict. */
export function describeReviewer(member: string, first: RunOutcome, repair?: RunOutcome): Reviewer {
  const usages = [first, repair].flatMap((run) => run?.usage ?? []);
  const warnings = [...new Set([...first.warnings, ...(repair?.warnings ?? [])])];
  return {
    member,
    status: first.status,
    verdict: null,
    summary: null,
    runId: first.runId,
    repairRunId: repair?.runId,
    usage: usages.length > 0 ? sumUsage(usages) : undefined,
    durationMs: first.durationMs + (repair?.durationMs ?? 0),
    warnings: warnings.length > 0 ? warnings : undefined,
    failure: first.failure && { ...first.failure, remedy: REVIEW_REMEDIES[first.failure.code] ?? first.failure.remedy },
  };
}

/** A whole answer counts even if its run then failed; the reviewer's status still says so. */
function withAnswer(reviewer: Reviewer, { verdict, summary, findings }: ReviewReply): Omit<ReviewerAnswer, 'answers'> {
  const reported = findings.toSorted(bySeverity).slice(0, MAX_FINDINGS);
  if (reported.length < findings.length) {
    const warning = `Only the ${MAX_FINDINGS} most severe of ${findings.length} findings were checked. Its run has all.`;
    reviewer.warnings = [...(reviewer.warnings ?? []), warning];
  }
  return {
    reviewer: { ...reviewer, verdict, summary },
    reported: reported.map((finding) => ({ ...finding, member: reviewer.member })),
  };
}
