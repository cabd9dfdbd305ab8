import type { Seat } from '../../runs/fallback/seats.js';
import { REVIEW_FORM, type ReviewReply } from './answer.js';
import { askMember } from './ask-member.js';
import type { ReportedFinding } from './citations/check.js';
import { bySeverity } from './merge.js';
import type { Panel } from './panel.js';
import { ANSWER_FORM } from './prompt.js';
import type { Reviewer, ReviewerStep } from './types.js';

/** Bounds the work of checking and merging. */
const MAX_FINDINGS = 200;

export interface ReviewerAnswer {
  reviewer: Reviewer;
  reported: ReportedFinding[];
  answers: ReviewerStep['answers'];
}

/** Asks one seat for its review. It never throws, and does not redact. */
export async function askReviewer(panel: Panel, seat: Seat, prompt: string): Promise<ReviewerAnswer> {
  const question = { request: { prompt }, form: REVIEW_FORM, formText: ANSWER_FORM, noun: 'a review' };
  const { reading, first, repair, turn } = await askMember(panel, seat, question);
  const reviewer = { ...turn, verdict: null, summary: null };
  const answers = Object.fromEntries(
    [first, repair ?? []].flat().map(({ runId, finalMessage }) => [runId, finalMessage]),
  );
  return { ...(reading.value ? withAnswer(reviewer, reading.value) : { reviewer, reported: [] }), answers };
}

/** What was read of an answer counts even if its run then failed; the reviewer's status still says so. */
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
