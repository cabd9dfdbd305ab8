import { join } from 'node:path';
import { HubError, messageOf, toFailure } from '../../common/errors.js';
import { realStateDir, type CallContext, type Hub } from '../../hub/hub.js';
import { authorizeDirectory } from '../../policy/allowlist.js';
import { REDACTED, redactDeep, REDACTION_WARNING, withKnownSecrets } from '../../policy/redact.js';
import { deniedReadTest } from '../../runs/denied-reads.js';
import { parseMembers, type Member } from '../../runs/members.js';
import { timeLimitSeconds } from '../../runs/turn/check-request.js';
import type { OpenWorkflow, Workflow, WorkflowStart } from '../workflow.js';
import { budgetDiff } from './change/budget.js';
import { sidesOf } from './change/changed-files.js';
import { PATHS_HINT, undecidedWarnings, withChange, type Change } from './change/with-change.js';
import { checkCitations, type ReviewedCode } from './citations/check.js';
import { reviewedCode } from './citations/reviewed-code.js';
import { EndedReviewers, type CheckedReviewer } from './ended-reviewers.js';
import { saveDiff } from './evidence.js';
import { reviewMarkdown } from './markdown.js';
import { budgetWarnings, concludeReview, countBySeverity, summarizeChange, unsavedCodeWarning } from './outcome.js';
import { reviewPrompt } from './prompt.js';
import { recoverReview } from './recover.js';
import { askReviewer, REPAIR_SECONDS, type ReviewerAnswer } from './reviewer.js';
import { REVIEW_TIMEOUT_SECONDS } from './terms.js';
import { ReviewOutcome, ReviewRequest, type ChangeStep } from './types.js';

const DIFF_REDACTION_WARNING = `In the diff that reviewers got, text that looked like a secret was replaced with ${REDACTED}.`;

/** Has several agents review a git change, read-only and blind to each other. */
export const review: Workflow<ReviewRequest, ReviewOutcome> = {
  kind: 'review',
  request: ReviewRequest,
  outcome: ReviewOutcome,
  run: runReview,
  recover: recoverReview,
  summarize: (outcome, word) => ({
    fields: {
      change: outcome.change,
      // Of all findings, also where a result that was cut to fit lists fewer.
      counts: countBySeverity(outcome),
      findings: outcome.findings,
      reviewers: outcome.reviewers.map(({ failure, ...reviewer }) => ({
        ...reviewer,
        error: failure && word(failure),
      })),
    },
    markdown: () => reviewMarkdown(outcome, word),
  }),
};

interface ReviewTask {
  change: Change;
  members: Member[];
  focus?: string;
  timeoutSeconds: number;
}

async function runReview(hub: Hub, request: ReviewRequest, start: WorkflowStart): Promise<ReviewOutcome> {
  const { allowedRoots } = hub.settings;
  const cwd = authorizeDirectory(allowedRoots, request.cwd);
  const members = numberRepeats(parseMembers(hub.agents, request.agents));
  const wantedSeconds = request.timeoutSeconds ?? (start.background ? undefined : REVIEW_TIMEOUT_SECONDS);
  const timeoutSeconds = timeLimitSeconds(hub, wantedSeconds, start);
  const agentSeconds = members.length * (timeoutSeconds + Math.min(timeoutSeconds, REPAIR_SECONDS));
  const call = { env: hub.env, signal: start.signal, allowedRoots, stateDir: realStateDir(hub) };
  return withChange({ ...request, cwd }, call, (change) => {
    const open = start.open({ cwd, title: change.description, agentSeconds });
    return reviewChange(hub, { change, members, focus: request.focus, timeoutSeconds }, open);
  });
}

async function reviewChange(
  hub: Hub,
  { change, members, focus, timeoutSeconds }: ReviewTask,
  { runId, context, saveStep, redactRequest }: OpenWorkflow,
): Promise<ReviewOutcome> {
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
  if (secrets.length > 0) redactRequest(redact);
  const reviewersHub: Hub = { ...hub, redact, log: (message) => hub.log(redact(message)) };
  const onProgress: CallContext['onProgress'] = (message, source) => context.onProgress?.(redact(message), source);
  const reviewersContext = secrets.length > 0 ? { ...context, onProgress } : context;

  const warnings = [...budgetWarnings(leftOut), ...undecidedWarnings(change.undecided)];
  if (change.unchangedPaths.length > 0)
    warnings.push(`No change in: ${change.unchangedPaths.join(', ')}. ${PATHS_HINT}`);
  if (secrets.length > 0) warnings.push(DIFF_REDACTION_WARNING);
  try {
    saveDiff(hub.settings.stateDir, runId, diff);
  } catch (error) {
    warnings.push(unsavedCodeWarning(error));
  }
  const summary = summarizeChange(change, leftOut);
  // The names of files that git knows stay, whatever they look like.
  const shown = { ...redactDeep(redact, summary), leftOut: summary.leftOut };
  const start: ChangeStep = { step: 'change', change: shown, warnings: warnings.map(redact) };
  saveStep(start);

  const prompt = reviewPrompt(summary, diff, focus);
  const code = reviewedCode(change, redact);
  const ended = new EndedReviewers(saveStep);
  await Promise.all(
    members.map(async (member, index) => {
      const answer = await askReviewer(reviewersHub, { ...member, prompt, cwd, timeoutSeconds }, reviewersContext);
      ended.add(index, await checkAnswer(answer, code));
    }),
  );

  const cancelled = new HubError('cancelled', 'The review was cancelled.', 'Start it again if it is still wanted.');
  const stoppedBy = context.signal.aborted ? toFailure(cancelled) : undefined;
  return concludeReview(hub, { runId, cwd, start, ends: ended.steps, stoppedBy });
}

/** The answer is paid for, so a failure here is a warning. */
async function checkAnswer(
  { reviewer, reported, answers }: ReviewerAnswer,
  code: ReviewedCode,
): Promise<CheckedReviewer> {
  try {
    const { findings, redact, replacedQuote } = await checkCitations(reported, code);
    return {
      step: { step: 'reviewer', reviewer, findings, answers, warnings: replacedQuote ? [REDACTION_WARNING] : [] },
      redact,
    };
  } catch (error) {
    const findings = reported.map((finding) => ({ ...finding, citation: 'not_found' as const }));
    const warnings = [`The citations could not be checked, so all read not_found: ${messageOf(error)}`];
    return { step: { step: 'reviewer', reviewer, findings, answers, warnings }, redact: code.redact };
  }
}

/** A member that is named twice reviews twice, and `foundBy` tells the two apart. */
function numberRepeats(members: Member[]): Member[] {
  return members.map((member, index) => {
    const earlier = members.slice(0, index).filter(({ label }) => label === member.label).length;
    return earlier === 0 ? member : { ...member, label: `${member.label} #${earlier + 1}` };
  });
}
