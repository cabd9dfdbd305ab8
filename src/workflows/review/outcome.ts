import { HubError, messageOf, toFailure, type Failure } from '../../common/errors.js';
import { plural } from '../../common/text.js';
import type { Hub } from '../../hub/hub.js';
import { redactDeep, redactionWarnings, type Redact } from '../../policy/redact.js';
import { statusAfter } from '../../records/outcomes.js';
import type { Change } from './change/with-change.js';
import { saveExcerpts } from './evidence.js';
import { mergeFindings } from './merge.js';
import type { ChangeStep, ChangeSummary, LeftOut, Reviewer, ReviewerStep, ReviewOutcome, Severity } from './types.js';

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

export function budgetWarnings(leftOut: LeftOut[]): string[] {
  const { length } = leftOut.filter(({ reason }) => reason === 'over_budget' || reason === 'cut_short');
  return length > 0
    ? [`The diff of ${plural(length, 'file')} did not fit. Review the rest separately, with paths.`]
    : [];
}

export interface ReviewSteps {
  runId: string;
  cwd: string;
  start: ChangeStep;
  ends: ReviewerStep[];
  /** Why the review was cut short, if it was. */
  stoppedBy?: Failure;
}

/** Merges what the reviewers found, and says how far the review can be relied on. */
export function concludeReview({ settings }: Hub, { runId, cwd, start, ends, stoppedBy }: ReviewSteps): ReviewOutcome {
  const warnings = [...new Set([start, ...ends].flatMap((step) => step.warnings))];
  const merged = mergeFindings(ends.flatMap(({ findings }) => findings));
  try {
    const excerpts = merged.map(({ code }) => code ?? null);
    saveExcerpts(settings.stateDir, runId, excerpts);
  } catch (error) {
    warnings.push(unsavedCodeWarning(error));
  }
  const reviewers = ends.map(({ reviewer }) => reviewer);
  const silent = reviewers.filter(({ verdict }) => verdict === null);
  const hasReview = silent.length < reviewers.length;
  if (hasReview)
    warnings.push(...silent.map(({ member }) => `${member} gave no valid review, so these findings are the others'.`));
  return {
    kind: 'review',
    runId,
    status: stoppedBy ? statusAfter(stoppedBy) : hasReview ? 'succeeded' : 'failed',
    failure: stoppedBy ?? (hasReview ? undefined : noValidReview(reviewers)),
    cwd,
    change: start.change,
    findings: merged.map(({ code, ...finding }) => finding),
    reviewers,
    warnings: [...new Set(warnings)],
  };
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

function noValidReview(reviewers: Reviewer[]): Failure {
  const causes = reviewers.map(({ member, status, failure }) => `${member}: ${failure?.code ?? status}`);
  const message = `No reviewer gave a valid review (${causes.join(', ')}).`;
  const first = reviewers.find(({ failure }) => failure)?.failure;
  return first ? { ...first, message } : toFailure(new HubError('internal_error', message));
}
