import type { Hub } from '../../hub/hub.js';
import type { UnfinishedWork } from '../workflow.js';
import { describeTurn } from './ask-member.js';
import { concludeReview } from './outcome.js';
import { ReviewStep, type ReviewerStep, type ReviewOutcome } from './types.js';

const UNCHECKED_WARNING = 'Its answer had come, but was not yet read or checked. It is given as it came.';

/** A review of the reviewers that had finished. The others are listed with what they had said so far. */
export function recoverReview(
  hub: Hub,
  { runId, cwd, failure, members, readSteps }: UnfinishedWork,
): ReviewOutcome | undefined {
  const steps = readSteps(ReviewStep);
  const start = steps.find((step) => step.step === 'change');
  if (!start) return undefined;
  const finished = steps.filter((step) => step.step === 'reviewer');
  const labels = [...new Set(members.map(({ member }) => member))].filter(
    (label) => start.members?.includes(hub.redact(label)) ?? true,
  );
  const reviews = labels.flatMap((label): ReviewerStep[] => {
    const step = finished.findLast(({ reviewer }) => reviewer.member === hub.redact(label));
    if (step) return [step];
    const [first, repair] = members.filter(({ member }) => member === label).map(({ run }) => run);
    if (!first) return [];
    const said = { ...describeTurn(hub.redact(label), first, repair), verdict: null, summary: null };
    const last = repair ?? first;
    const warnings = last.status === 'succeeded' ? [...(said.warnings ?? []), UNCHECKED_WARNING] : said.warnings;
    const reviewer = { ...said, status: last.status, prose: first.finalMessage ?? undefined, warnings };
    return [{ step: 'reviewer', reviewer, findings: [], answers: {}, warnings: [] }];
  });
  const later = {
    merged: steps.find((step) => step.step === 'findings'),
    examinations: steps.filter((step) => step.step === 'examiner'),
    proofs: steps.filter((step) => step.step === 'prover'),
  };
  const answers = new Map(reviews.flatMap((review) => Object.entries(review.answers)));
  return {
    ...concludeReview(hub, { runId, cwd, start, reviews, ...later, stoppedBy: failure }),
    members: members.map(({ member, run }) => ({
      member,
      run: { ...run, finalMessage: answers.get(run.runId) ?? run.finalMessage },
    })),
  };
}
