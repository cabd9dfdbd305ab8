import { messageOf } from '../../common/errors.js';
import { askReviewers } from './ask-reviewers.js';
import { askExaminers, MAX_EXAMINED, toExamine } from './examine/ask-examiners.js';
import { applyVerdicts, byStanding } from './examine/standings.js';
import { remember, type Remembered } from './memory/remember.js';
import { continuesCommit, hasGainedFile } from './memory/since.js';
import { mergeFindings } from './merge.js';
import { asUnexamined, type ReviewSteps } from './outcome.js';
import { knowingSecrets, type Panel } from './panel.js';
import { askProvers, toProve } from './prove/ask-provers.js';
import type { ReviewPlan } from './request.js';
import type { FindingsStep, Reviewer, ReviewerStep } from './types.js';

type Steps = Pick<ReviewSteps, 'start' | 'reviews' | 'merged' | 'examinations' | 'proofs'>;

/** Reviews, remembers, examines and proves, as far as the plan says. Each step is journalled as it ends. */
export async function conductReview(prepared: Panel, asked: ReviewPlan): Promise<Steps> {
  const plan = await withoutUnrelatedPrevious(prepared, asked);
  const { start, hub, context } = prepared;
  const reused = reusableReviewers(prepared, plan);
  const { reviews, redact } = reused ? { reviews: [], redact: hub.redact } : await askReviewers(prepared);
  // Examiners and provers read the cited files too, so their runs must be cleared of the secrets that were found there.
  const panel = { ...prepared, ...knowingSecrets(prepared, redact) };
  const valid = (reused ?? reviews.map(({ reviewer }) => reviewer)).filter(({ verdict }) => verdict !== null);
  // A member that gave no review is out of quota, or cannot keep to a form, and would only fail again.
  const able = panel.seats.filter(({ member }) =>
    valid.some((reviewer) => filledSeatOf(reviewer, hub.redact(member.label))),
  );
  const examiners =
    plan.verify !== 'none' && valid.length >= plan.minReviewers
      ? able.map(({ member }) => hub.redact(member.label))
      : [];

  const merged = await gatherFindings(panel, plan, reviews, examiners, reused);
  panel.saveStep(merged);
  const examinations = context.signal.aborted ? [] : await askExaminers(panel, merged, plan.previous?.identity);
  const { runner } = plan;
  const wanted =
    runner && examiners.length > 0 && !context.signal.aborted
      ? toProve(applyVerdicts(merged, examinations).findings)
      : [];
  const proofs = runner && wanted.length > 0 ? await askProvers(panel, wanted, { provers: able, runner }) : [];
  return { start, reviews, merged, examinations, proofs };
}

/** One checkout serves many pull requests, and the findings of one must not be counted as fixed in another. */
async function withoutUnrelatedPrevious({ change }: Panel, plan: ReviewPlan): Promise<ReviewPlan> {
  const { previous, warnings } = plan;
  if (!previous?.isGuess || (await continuesCommit(change, previous.identity))) return plan;
  const warning = `This range does not build on what the last review, ${previous.runId}, covered, so it is reviewed as new. Name that review to follow it all the same.`;
  return { ...plan, previous: undefined, warnings: [...warnings, warning] };
}

/** The earlier review's reviewers, if all who would be asked now have already reviewed this very diff. */
function reusableReviewers({ hub, seats, start }: Panel, { previous }: ReviewPlan): Reviewer[] | undefined {
  if (previous?.identity?.brief !== start.identity.brief) return undefined;
  const answered = previous.reviewers.filter(({ verdict }) => verdict !== null);
  if (!seats.every(({ member }) => answered.some((reviewer) => filledSeatOf(reviewer, hub.redact(member.label)))))
    return undefined;
  // The reviewers' usage belongs to the review that paid for it.
  return answered.map(({ usage, ...reviewer }) => ({ ...reviewer, durationMs: 0 }));
}

function filledSeatOf({ member, fallbackFrom }: Reviewer, label: string): boolean {
  return member === label || fallbackFrom?.member === label;
}

async function gatherFindings(
  panel: Panel,
  plan: ReviewPlan,
  reviews: ReviewerStep[],
  examiners: string[],
  reused?: Reviewer[],
): Promise<FindingsStep> {
  const { previous } = plan;
  const present = mergeFindings(reviews.flatMap(({ findings }) => findings));
  const warnings = [...plan.warnings];
  if (reused)
    warnings.push(`The diff is the same as in review ${previous?.runId ?? ''}, so the reviewers were not asked again.`);

  let known: Remembered = { findings: asUnexamined(present), rechecks: [], fixed: [], dismissed: [], warnings: [] };
  if (previous) {
    const isSameTree = previous.identity?.tree === panel.start.identity.tree;
    const mayHaveRenames = hasGainedFile(panel.change, previous.identity);
    known = await remember(present, previous, {
      code: panel.code,
      isSameTree,
      mayHaveRenames,
      examines: plan.verify !== 'none',
    }).catch((error: unknown) => {
      // The reviewers are paid by now, and the earlier findings must not vanish either.
      warnings.push(
        `The earlier findings could not be looked up in the code, so all of them count as open: ${messageOf(error)}`,
      );
      const earlier = previous.findings.map((finding) => ({ ...finding, progress: 'open' as const }));
      const fresh = asUnexamined(present, [...earlier, ...previous.dismissed]).map((finding) => ({
        ...finding,
        progress: 'new' as const,
      }));
      return { findings: [...earlier, ...fresh], rechecks: [], fixed: [], dismissed: previous.dismissed, warnings: [] };
    });
  }
  const { rechecks, fixed, dismissed } = known;
  warnings.push(...known.warnings);
  const findings = known.findings.toSorted(byStanding);
  const { length } = toExamine({ findings });
  if (examiners.length > 0 && length > MAX_EXAMINED)
    warnings.push(`Only the ${MAX_EXAMINED} most severe of ${length} findings were examined.`);
  const memory = previous && { previous: previous.runId, fixed, dismissed, reused };
  return { step: 'findings', findings, memory, rechecks, examiners, warnings: warnings.map(panel.hub.redact) };
}
