import { join } from 'node:path';
import { messageOf, toErrorInfo } from '../../common/errors.js';
import { authorizeDirectory } from '../../policy/allowlist.js';
import { REDACTED, redactDeep, REDACTION_WARNING, withKnownSecrets } from '../../policy/redact.js';
import { deniedReadTest } from '../../runs/denied-reads.js';
import { realStateDir, type CallContext, type Hub } from '../../hub/hub.js';
import { parseMembers, type Member } from '../../runs/members.js';
import { runGroup } from '../run-workflow.js';
import { budgetDiff } from './change/budget.js';
import { sidesOf } from './change/changed-files.js';
import { PATHS_HINT, undecidedWarnings, withChange, type Change } from './change/with-change.js';
import { checkCitations, type CheckedCitations } from './citations/check.js';
import { reviewedCode } from './citations/reviewed-code.js';
import { saveEvidence } from './evidence.js';
import { mergeFindings } from './merge.js';
import { reviewPrompt } from './prompt.js';
import { budgetWarnings, buildResult, cancelledReview, redactResult, summarize } from './result.js';
import { askReviewer } from './reviewer.js';
import { REVIEW_TIMEOUT_SECONDS, type ReviewRefusal, type ReviewRequest, type ReviewResult } from './types.js';

const DIFF_REDACTION_WARNING = `In the diff that reviewers got, text that looked like a secret was replaced with ${REDACTED}.`;

/** Has several agents review a git change, read-only and blind to each other. It never throws. */
export async function review(
  hub: Hub,
  request: ReviewRequest,
  context: CallContext,
): Promise<ReviewResult | ReviewRefusal> {
  const { allowedRoots } = hub.settings;
  try {
    const cwd = authorizeDirectory(allowedRoots, request.cwd);
    const members = numberRepeats(parseMembers(hub.agents, request.agents));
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
  const isDenied = await deniedReadTest(
    hub,
    members.map(({ agent }) => agent),
    cwd,
    context.signal,
  );
  for (const file of change.files)
    if (sidesOf(file).some(({ name }) => isDenied(join(cwd, name)))) file.withheld ??= 'denied';
  const { diff, leftOut, secrets } = await budgetDiff(change, hub.redact);
  // Reviewers can read the files, and repeat a secret that the diff hid with nothing around it that marks it as one.
  const redact = withKnownSecrets(hub.redact, secrets);
  const reviewersHub: Hub = { ...hub, redact, log: (message) => hub.log(redact(message)) };
  const onProgress: CallContext['onProgress'] = (message, source) => context.onProgress?.(redact(message), source);
  const reviewersContext = secrets.length > 0 ? { ...context, onProgress } : context;
  const summary = summarize(change, leftOut);
  const prompt = reviewPrompt(summary, diff, request.focus);
  const timeoutSeconds =
    request.timeoutSeconds ?? (context.background ? hub.settings.maxTimeoutSeconds : REVIEW_TIMEOUT_SECONDS);
  const answers = await Promise.all(
    members.map((member) => askReviewer(reviewersHub, { ...member, prompt, cwd, timeoutSeconds }, reviewersContext)),
  );

  // The answers are paid for, so what fails from here on is a warning.
  const warnings = [...budgetWarnings(leftOut), ...undecidedWarnings(change.undecided)];
  if (change.unchangedPaths.length > 0)
    warnings.push(`No change in: ${change.unchangedPaths.join(', ')}. ${PATHS_HINT}`);
  if (secrets.length > 0) warnings.push(DIFF_REDACTION_WARNING);
  const claims = answers.flatMap((answer) => answer.claims);
  const checked = await checkCitations(claims, reviewedCode(change, redact)).catch(
    (error: unknown): CheckedCitations => {
      warnings.push(`The citations could not be checked, so all read not_found: ${messageOf(error)}`);
      return { findings: claims.map((claim) => ({ ...claim, citation: 'not_found' })), redact, replacedQuote: false };
    },
  );
  if (checked.replacedQuote) warnings.push(REDACTION_WARNING);
  const merged = mergeFindings(checked.findings);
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
  return redactResult(checked.redact, buildResult(parts, context.signal.aborted));
}

/** A member that is named twice reviews twice, and `foundBy` tells the two apart. */
function numberRepeats(members: Member[]): Member[] {
  return members.map((member, index) => {
    const earlier = members.slice(0, index).filter(({ label }) => label === member.label).length;
    return earlier === 0 ? member : { ...member, label: `${member.label} #${earlier + 1}` };
  });
}
