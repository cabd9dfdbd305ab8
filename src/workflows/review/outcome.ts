import { HubError, messageOf, toFailure, type Failure } from '../../common/errors.js';
import type { Hub } from '../../hub/hub.js';
import { redactDeep, redactionWarnings, type Redact } from '../../policy/redact.js';
import { statusAfter } from '../../records/outcomes.js';
import { sameModelWarnings } from '../../runs/same-model.js';
import type { Change } from './change/with-change.js';
import { saveExcerpts } from './evidence.js';
import { applyVerdicts, byStanding } from './examine/standings.js';
import { withIds } from './finding-ids.js';
import { mergeFindings } from './merge.js';
import type {
  ChangeStep,
  ChangeSummary,
  ExaminerStep,
  Finding,
  FindingsStep,
  FindingWithCode,
  LeftOut,
  MergedWithCode,
  ProverStep,
  Reviewer,
  ReviewerStep,
  ReviewOutcome,
  Severity,
} from './types.js';

const MAX_LISTED_FILES = 100;

export function summarizeChange({ scope, description, files }: Change, leftOut: LeftOut[]): ChangeSummary {
  return {
    scope,
    description,
    files: files.length,
    leftOut: leftOut.slice(0, MAX_LISTED_FILES),
    leftOutCount: leftOut.length,
  };
}

export interface ReviewSteps {
  runId: string;
  cwd: string;
  start: ChangeStep;
  ends: ReviewerStep[];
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
  const { runId, cwd, start, ends, merged, examinations, proofs, minReviewers = 1, stoppedBy } = steps;
  const warnings = [start, ...ends, merged ?? []].flat().flatMap((step) => step.warnings);
  const judged = merged
    ? applyVerdicts(merged, examinations)
    : { findings: asUnexamined(mergeFindings(ends.flatMap(({ findings }) => findings))), fixed: [] };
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
  const reviewers = reused ?? ends.map(({ reviewer }) => reviewer);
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

export function unsavedCodeWarning(error: unknown): string {
  return `The reviewed code could not be saved, so a report will not show it: ${messageOf(error)}`;
}

export function countBySeverity({ findings }: ReviewOutcome): Record<Severity, number> {
  const count = (level: Severity): number => findings.filter(({ severity }) => severity === level).length;
  return { critical: count('critical'), high: count('high'), medium: count('medium'), low: count('low') };
}

/** Redacts field by field. The names of files that git knows stay, whatever they look like. */
export function redactStep(redact: Redact, { answers, ...raw }: ReviewerStep): ReviewerStep {
  const step = redactDeep(redact, raw);
  for (const [index, { file, citation }] of raw.findings.entries()) {
    const finding = step.findings[index];
    if (finding && citation !== 'not_found') finding.file = file;
  }
  return {
    ...step,
    answers: redactDeep(redact, answers),
    warnings: [...new Set([...step.warnings, ...redactionWarnings(raw, step)])],
  };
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
