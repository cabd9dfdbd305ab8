import type { Hub } from '../../hub/hub.js';
import type { Remains } from '../workflow.js';
import { concludeReview } from './outcome.js';
import { describeReviewer } from './reviewer.js';
import { ReviewStep, type ReviewerStep, type ReviewOutcome } from './types.js';

const UNCHECKED_WARNING = 'Its answer had come, but was not yet read or checked. It is given as it came.';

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
    const step = finished.findLast(({ reviewer }) => reviewer.member === hub.redact(label));
    if (step) return [step];
    const [first, repair] = members.filter(({ member }) => member === label).map(({ run }) => run);
    if (!first) return [];
    const said = describeReviewer(hub.redact(label), first, repair);
    const last = repair ?? first;
    const warnings = last.status === 'succeeded' ? [...(said.warnings ?? []), UNCHECKED_WARNING] : said.warnings;
    const reviewer = { ...said, status: last.status, prose: first.finalMessage ?? undefined, warnings };
    return [{ step: 'reviewer', reviewer, findings: [], answers: {}, warnings: [] }];
  });
  const answers = new Map(ends.flatMap((end) => Object.entries(end.answers)));
  return {
    ...concludeReview(hub, { runId, cwd, start, ends, stoppedBy: failure }),
    members: members.map(({ member, run }) => ({
      member,
      run: { ...run, finalMessage: answers.get(run.runId) ?? run.finalMessage },
    })),
  };
}
