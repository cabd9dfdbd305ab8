import { messageOf, toErrorInfo } from '../common/errors.js';
import { authorizeDirectory } from '../policy/allowlist.js';
import { redactDeep } from '../policy/redact.js';
import { realStateDir, type CallContext, type Hub } from '../runs/hub.js';
import { parseMembers, type Member } from '../runs/members.js';
import { runGroup } from '../runs/run-group.js';
import { budgetDiff } from './change/budget.js';
import { PATHS_HINT, withChange, type Change } from './change/with-change.js';
import { checkCitations } from './citations/check.js';
import { reviewedCode } from './citations/reviewed-code.js';
import { saveEvidence } from './evidence.js';
import { mergeFindings } from './merge.js';
import { reviewPrompt } from './prompt.js';
import { budgetWarnings, buildResult, cancelledReview, summarize } from './result.js';
import { askReviewer } from './reviewer.js';
import { REVIEW_TIMEOUT_SECONDS, type ReviewRefusal, type ReviewRequest, type ReviewResult } from './types.js';

/** Has several agents review a git change, read-only and blind to each other. It never throws. */
export async function review(
  hub: Hub,
  request: ReviewRequest,
  context: CallContext,
): Promise<ReviewResult | ReviewRefusal> {
  const { allowedRoots } = hub.settings;
  try {
    const cwd = authorizeDirectory(allowedRoots, request.cwd);
    const members = numberRepeats(parseMembers(request.agents));
    return await withChange(
      { ...request, cwd },
      { env: hub.env, signal: context.signal, allowedRoots, stateDir: realStateDir(hub) },
      (change) =>
        runGroup(hub, { kind: 'review', cwd, title: change.description, request }, context, (inner, runId) =>
          reviewChange(hub, { request, change, members, runId }, inner),
        ),
    );
  } catch (thrown) {
    const { aborted } = context.signal;
    const error = toErrorInfo(aborted ? cancelledReview() : thrown);
    return { ok: false, status: aborted ? 'cancelled' : 'failed', error: redactDeep(hub.redact, error) };
  }
}

async function reviewChange(
  hub: Hub,
  { request, change, members, runId }: { request: ReviewRequest; change: Change; members: Member[]; runId: string },
  context: CallContext,
): Promise<ReviewResult> {
  const { cwd } = change;
  const { diff, leftOut } = await budgetDiff(change, hub.redact);
  const summary = summarize(change, leftOut);
  const prompt = reviewPrompt(summary, diff, request.focus);
  const timeoutSeconds =
    request.timeoutSeconds ?? (context.background ? hub.settings.maxTimeoutSeconds : REVIEW_TIMEOUT_SECONDS);
  const answers = await Promise.all(
    members.map((member) => askReviewer(hub, { ...member, prompt, cwd, timeoutSeconds }, context)),
  );

  // The answers are paid for, so what fails from here on is a warning.
  const warnings = budgetWarnings(leftOut);
  if (change.unchangedPaths.length > 0)
    warnings.push(`No change in: ${change.unchangedPaths.join(', ')}. ${PATHS_HINT}`);
  const claims = redactDeep(
    hub.redact,
    answers.flatMap((answer) => answer.claims),
  );
  const checked = await checkCitations(claims, reviewedCode(change, hub.redact)).catch((error: unknown) => {
    warnings.push(`The citations could not be checked, so all read not_found: ${messageOf(error)}`);
    return claims.map((claim) => ({ ...claim, citation: 'not_found' as const }));
  });
  const merged = mergeFindings(checked);
  try {
    saveEvidence(
      hub.settings.stateDir,
      runId,
      diff,
      merged.map(({ code }) => code ?? null),
    );
  } catch (error) {
    warnings.push(`The reviewed code could not be saved, so a report will not show it: ${messageOf(error)}`);
  }
  const findings = merged.map(({ code, ...finding }) => finding);
  const reviewers = answers.map(({ reviewer }) => reviewer);
  const parts = { runId, cwd, change: summary, findings, reviewers, warnings };
  return redactDeep(hub.redact, buildResult(parts, context.signal.aborted));
}

/** A member that is named twice reviews twice, and `foundBy` tells the two apart. */
function numberRepeats(members: Member[]): Member[] {
  return members.map((member, index) => {
    const earlier = members.slice(0, index).filter(({ label }) => label === member.label).length;
    return earlier === 0 ? member : { ...member, label: `${member.label} #${earlier + 1}` };
  });
}
