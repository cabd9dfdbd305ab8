import { HubError, toFailure, type Failure } from '../../common/errors.js';
import type { Hub } from '../../hub/hub.js';
import { statusAfter } from '../../records/outcomes.js';
import { sameModelWarnings } from '../../runs/same-model.js';
import { saveExcerpts, unsavedCodeWarning } from './evidence.js';
import { applyVerdicts, byStanding } from './examine/standings.js';
import { withIds } from './finding-ids.js';
import { mergeFindings } from './merge.js';
import type {
  ChangeStep,
  ExaminerStep,
  Finding,
  FindingsStep,
  FindingWithCode,
  MergedWithCode,
  ProverStep,
  Reviewer,
  ReviewerStep,
  ReviewOutcome,
} from './types.js';

export interface ReviewSteps {
  runId: string;
  cwd: string;
  start: ChangeStep;
  reviews: ReviewerStep[];
  /** Absent if the review was cut short before all its reviewers had ended. */
  merged?: FindingsStep;
  examinations: ExaminerStep[];
  proofs: ProverStep[];
  minReviewers?: number;
  /** Why the review was cut short, if it was. */
  stoppedBy?: Failure;
}

/** Gives each finding its standing, and says how far the review can be relied on. */
export function concludeReview({ settings }: Hub, steps: ReviewSteps): ReviewOutcome {
  const { runId, cwd, start, reviews, merged, examinations, proofs, minReviewers = 1, stoppedBy } = steps;
  const warnings = [start, ...reviews, merged ?? []].flat().flatMap((step) => step.warnings);
  const judged = merged
    ? applyVerdicts(merged, examinations)
    : { findings: asUnexamined(mergeFindings(reviews.flatMap(({ findings }) => findings))), fixed: [] };
  const findings = judged.findings.map((finding) => withProof(finding, proofs)).sort(byStanding);
  try {
    saveExcerpts(
      settings.stateDir,
      runId,
      findings.map(({ code }) => code ?? null),
    );
  } catch (error) {
    warnings.push(unsavedCodeWarning(error));
  }

  const { reused, ...memory } = merged?.memory ?? {};
  const reviewers = reused ?? reviews.map(({ reviewer }) => reviewer);
  const silent = reviewers.filter(({ verdict }) => verdict === null);
  if (silent.length < reviewers.length)
    warnings.push(...silent.map(({ member }) => `${member} gave no valid review, so these findings are the others'.`));
  warnings.push(...sameModelWarnings(reviewers.filter(({ verdict }) => verdict !== null)));
  for (const { examiner, verdicts, asked } of stoppedBy ? [] : examinations) {
    const { length } = verdicts.filter(({ standing }) => standing);
    if (length === 0)
      warnings.push(`${examiner.member} examined nothing${examiner.failure ? `: ${examiner.failure.message}` : '.'}`);
    else if (length < asked && findings.some(({ standing }) => standing === 'unexamined'))
      warnings.push(`${examiner.member} gave a verdict on only ${length} of ${asked} findings.`);
  }
  const provers = proofs.flatMap(({ prover }) => prover ?? []);
  // The terminal shows no turn but the reviewers', whose own warnings say who stood in.
  for (const { member, fallbackFrom } of [...examinations.map(({ examiner }) => examiner), ...provers])
    if (fallbackFrom)
      warnings.push(`After the reviews, ${member} stood in for ${fallbackFrom.member} (${fallbackFrom.code}).`);
  const failure = stoppedBy ?? tooFewReviews(reviewers, minReviewers);
  return {
    kind: 'review',
    runId,
    status: stoppedBy ? statusAfter(stoppedBy) : failure ? 'failed' : 'succeeded',
    failure,
    cwd,
    change: start.change,
    identity: start.identity,
    findings: findings.map(({ code, ...finding }) => finding),
    ...memory,
    fixed: merged?.memory && [...merged.memory.fixed, ...judged.fixed.map(({ code, progress, ...finding }) => finding)],
    reviewers,
    examiners: examinations.length > 0 ? examinations.map(({ examiner }) => examiner) : undefined,
    provers: provers.length > 0 ? provers : undefined,
    warnings: [...new Set(warnings)],
  };
}

export function asUnexamined(findings: MergedWithCode[], others: Finding[] = []): FindingWithCode[] {
  return withIds(findings, others).map(({ id, ...finding }) => ({ id, ...finding, standing: 'unexamined' }));
}

/** An attempt that showed nothing leaves the standing as it was: a bug that was not reproduced is not thereby false. */
function withProof(finding: FindingWithCode, proofs: ProverStep[]): FindingWithCode {
  const attempt = proofs.findLast(({ id }) => id === finding.id);
  if (!attempt) return finding;
  const { proof, unproven, proverFailed } = attempt;
  return { ...finding, standing: proof ? 'proven' : finding.standing, proof, unproven, proverFailed };
}

function tooFewReviews(reviewers: Reviewer[], wanted: number): Failure | undefined {
  const silent = reviewers.filter(({ verdict }) => verdict === null);
  const given = reviewers.length - silent.length;
  if (given >= wanted) return undefined;
  const causes = silent.map(({ member, status, failure }) => `${member}: ${failure?.code ?? status}`).join(', ');
  const first = silent.find(({ failure }) => failure)?.failure;
  if (wanted > 1) {
    const message = `${wanted} valid reviews were wanted, and ${given} came (${causes}).`;
    return toFailure(new HubError('too_few_reviewers', message, undefined, first));
  }
  const message = `No reviewer gave a valid review (${causes}).`;
  return first ? { ...first, message } : toFailure(new HubError('internal_error', message));
}
