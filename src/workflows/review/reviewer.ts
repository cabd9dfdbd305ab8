import { HubError, toErrorInfo } from '../../common/errors.js';
import { clip } from '../../common/text.js';
import { sumUsage } from '../../common/usage.js';
import type { CallContext, Hub } from '../../hub/hub.js';
import { runAgentForAnswer, type RunWithAnswer } from '../../runs/run-agent.js';
import type { RunRequest, RunResult } from '../../records/types.js';
import { parseAnswer, type ReviewReply } from './answer.js';
import type { ReportedFinding } from './citations/check.js';
import { bySeverity } from './merge.js';
import { repairPrompt } from './prompt.js';
import type { Reviewer } from './types.js';

/** Bounds the work of checking and merging. */
const MAX_FINDINGS = 200;
/** A repair only restates an answer. */
const REPAIR_SECONDS = 180;
const MAX_REPEATED_CHARS = 60_000;

export type ReviewerRequest = Omit<RunRequest, 'mode'> & { label: string; timeoutSeconds: number };

/** Asks one reviewer, and once more if its answer is not in the form asked for. It never throws, and does not redact. */
export async function askReviewer(
  hub: Hub,
  request: ReviewerRequest,
  context: CallContext,
): Promise<{ reviewer: Reviewer; claims: ReportedFinding[] }> {
  const run = (more: Partial<RunRequest>): Promise<RunWithAnswer> =>
    runAgentForAnswer(hub, { ...request, ...more, mode: 'read_only' }, context);
  const first = await run({});
  let parsed = parseAnswer(first.rawAnswer);
  let repair: RunWithAnswer | undefined;
  if (first.ok && 'problem' in parsed && !context.signal.aborted) {
    const earlier = first.sessionId ? undefined : clip(first.finalMessage ?? '', MAX_REPEATED_CHARS);
    repair = await run({
      prompt: repairPrompt(parsed.problem, earlier),
      sessionId: first.sessionId ?? undefined,
      timeoutSeconds: Math.min(request.timeoutSeconds, REPAIR_SECONDS),
    });
    if (repair.ok) parsed = parseAnswer(repair.rawAnswer);
  }

  const reviewer = describe(request.label, first, repair);
  if ('answer' in parsed) return withAnswer(reviewer, parsed.answer);
  if (first.rawAnswer.trim()) reviewer.prose = first.rawAnswer;
  if (first.ok) {
    const why = repair?.error ? `The repair turn failed: ${repair.error.message}` : parsed.problem;
    reviewer.status = 'failed';
    reviewer.error = toErrorInfo(new HubError('invalid_response', `The answer is not a review in JSON. ${why}`));
  }
  return { reviewer, claims: [] };
}

function describe(member: string, first: RunResult, repair?: RunResult): Reviewer {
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
    error: first.error,
  };
}

/** A whole answer counts even if its run then failed; the reviewer's status still says so. */
function withAnswer(
  reviewer: Reviewer,
  { verdict, summary, findings }: ReviewReply,
): { reviewer: Reviewer; claims: ReportedFinding[] } {
  const claims = findings.toSorted(bySeverity).slice(0, MAX_FINDINGS);
  if (claims.length < findings.length) {
    const warning = `Only the ${MAX_FINDINGS} most severe of ${findings.length} findings were checked. Its run has all.`;
    reviewer.warnings = [...(reviewer.warnings ?? []), warning];
  }
  return {
    reviewer: { ...reviewer, verdict, summary },
    claims: claims.map((finding) => ({ ...finding, member: reviewer.member })),
  };
}
