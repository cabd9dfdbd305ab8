import { messageOf } from '../../common/errors.js';
import { REDACTION_WARNING, type Redact } from '../../policy/redact.js';
import { checkCitations, type ReviewedCode } from './citations/check.js';
import { EndedReviewers, type CheckedReviewer } from './ended-reviewers.js';
import type { Panel } from './panel.js';
import { askReviewer, type ReviewerAnswer } from './reviewer.js';
import type { ReviewerStep } from './types.js';

/** Puts the change to every member, and checks what they cite. `redact` also knows the secrets in the cited files. */
export async function askReviewers(panel: Panel): Promise<{ reviews: ReviewerStep[]; redact: Redact }> {
  const ended = new EndedReviewers(panel.saveStep);
  await Promise.all(
    panel.seats.map(async (seat, index) => {
      ended.add(index, await checkAnswer(await askReviewer(panel, seat, panel.reviewPrompt), panel.code));
    }),
  );
  return { reviews: ended.steps, redact: ended.redact };
}

/** Checks the citations of one answer. The answer is paid for, so a check that fails is only a warning. */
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
