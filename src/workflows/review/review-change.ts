import { join } from 'node:path';
import { messageOf } from '../../common/errors.js';
import type { CallContext, Hub } from '../../hub/hub.js';
import { REDACTED, redactDeep, REDACTION_WARNING, withKnownSecrets } from '../../policy/redact.js';
import { deniedReadTest } from '../../runs/denied-reads.js';
import type { Member } from '../../runs/members.js';
import type { RunOptions } from '../../runs/turn/state.js';
import type { OpenWorkflow } from '../workflow.js';
import { budgetDiff } from './change/budget.js';
import { sidesOf } from './change/changed-files.js';
import { PATHS_HINT, notReviewedWarnings, type Change } from './change/with-change.js';
import { checkCitations, type ReviewedCode } from './citations/check.js';
import { reviewedCode } from './citations/reviewed-code.js';
import { EndedReviewers, type CheckedReviewer } from './ended-reviewers.js';
import { budgetWarnings, summarizeChange, unsavedCodeWarning, type ReviewSteps } from './outcome.js';
import { reviewPrompt } from './prompt.js';
import { askReviewer, type ReviewerAnswer } from './reviewer.js';
import type { ChangeStep } from './types.js';

const DIFF_REDACTION_WARNING = `In the diff that reviewers got, text that looked like a secret was replaced with ${REDACTED}.`;

interface ReviewTask extends Pick<RunOptions, 'readIn'> {
  change: Change;
  members: Member[];
  focus?: string;
  effort?: string;
  timeoutSeconds: number;
}

/** A review that is part of other work keeps no record of its own. */
interface ReviewRecord
  extends Pick<OpenWorkflow, 'context'>, Partial<Pick<OpenWorkflow, 'saveStep' | 'redactRequest'>> {
  saveDiff?: (diff: string) => void;
}

/** Puts a change to its reviewers, and checks what they cite. What it resolves to is redacted. */
export async function reviewChange(
  hub: Hub,
  { change, members, focus, effort, timeoutSeconds, readIn }: ReviewTask,
  { context, saveStep = () => undefined, redactRequest, saveDiff }: ReviewRecord,
): Promise<Pick<ReviewSteps, 'start' | 'ends'>> {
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
  if (secrets.length > 0) redactRequest?.(redact);
  const reviewersHub: Hub = { ...hub, redact, log: (message) => hub.log(redact(message)) };
  const onProgress: CallContext['onProgress'] = (message, source) => context.onProgress?.(redact(message), source);
  const reviewersContext = secrets.length > 0 ? { ...context, onProgress } : context;

  const warnings = [...budgetWarnings(leftOut), ...notReviewedWarnings(change)];
  if (change.unchangedPaths.length > 0)
    warnings.push(`No change in: ${change.unchangedPaths.join(', ')}. ${PATHS_HINT}`);
  if (secrets.length > 0) warnings.push(DIFF_REDACTION_WARNING);
  try {
    saveDiff?.(diff);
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
      const answer = await askReviewer(
        reviewersHub,
        { ...member, prompt, cwd, timeoutSeconds, effort },
        reviewersContext,
        { readIn },
      );
      ended.add(index, await checkAnswer(answer, code));
    }),
  );

  return { start, ends: ended.steps };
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
