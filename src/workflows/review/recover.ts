import type { Hub } from '../../hub/hub.js';
import type { Remains } from '../workflow.js';
import { concludeReview } from './outcome.js';
import { describeReviewer } from './reviewer.js';
import { ReviewStep, type ReviewerStep, type ReviewOutcome } from './types.js';

/** A review of the reviewers that had finished. The others are listed with what they had said so far. */
export function recoverReview(
  hub: Hub,
  { runId, cwd, failure, members, readSteps }: Remains,
): ReviewOutcome | undefined {
  const steps = readSteps(ReviewStep);
  const start = steps.find((step) => step.step === 'change');
  if (!start) return undefined;
  const finished = steps.filter((step) => step.step === 'reviewer');
  const ends = [...new Set(members.map(({ member }) => member))].flatMap((label): ReviewerStep[] => {
    const step = finished.find(({ reviewer }) => reviewer.member === hub.redact(label));
    if (step) return [step];
    const [first, repair] = members.filter(({ member }) => member === label).map(({ run }) => run);
    if (!first) return [];
    const said = describeReviewer(hub.redact(label), first, repair);
    const reviewer = { ...said, status: repair?.status ?? first.status, prose: first.finalMessage ?? undefined };
    return [{ step: 'reviewer', reviewer, findings: [], warnings: [] }];
  });
  const stoppedBy = { ...failure, remedy: ['Start the review again, with only the reviewers that did not finish.'] };
  return { ...concludeReview(hub, { runId, cwd, start, ends, stoppedBy }), members };
}
