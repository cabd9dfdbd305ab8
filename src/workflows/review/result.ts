import { HubError, toErrorInfo, type ErrorInfo } from '../../common/errors.js';
import { plural } from '../../common/text.js';
import { redactDeep, redactionWarnings, type Redact } from '../../policy/redact.js';
import type { Change } from './change/with-change.js';
import { SEVERITIES, type ChangeSummary, type LeftOut, type Reviewer, type ReviewResult } from './types.js';

const MAX_LISTED_FILES = 100;

export function summarize({ scope, description, files }: Change, leftOut: LeftOut[]): ChangeSummary {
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

/** Says how far the review can be relied on. */
export function buildResult(
  parts: Omit<ReviewResult, 'ok' | 'status' | 'counts' | 'error'>,
  cancelled: boolean,
): ReviewResult {
  const { runId, cwd, change, findings, reviewers } = parts;
  const silent = reviewers.filter(({ verdict }) => verdict === null);
  const ok = !cancelled && silent.length < reviewers.length;
  const warnings = [...parts.warnings];
  if (ok)
    warnings.push(...silent.map(({ member }) => `${member} gave no valid review, so these findings are the others'.`));
  const counts = SEVERITIES.map((level) => [level, findings.filter(({ severity }) => severity === level).length]);
  return {
    ok,
    runId,
    status: cancelled ? 'cancelled' : ok ? 'succeeded' : 'failed',
    error: ok ? undefined : failure(reviewers, cancelled),
    cwd,
    change,
    counts: Object.fromEntries(counts) as ReviewResult['counts'],
    findings,
    reviewers,
    warnings,
  };
}

/** Redacts field by field. The names of files that git knows stay, whatever they look like. */
export function redactResult(redact: Redact, raw: ReviewResult): ReviewResult {
  const result = redactDeep(redact, raw);
  result.change.leftOut = raw.change.leftOut;
  for (const [index, { file, citation }] of raw.findings.entries()) {
    const finding = result.findings[index];
    if (finding && citation !== 'not_found') finding.file = file;
  }
  return { ...result, warnings: [...new Set([...result.warnings, ...redactionWarnings(raw, result)])] };
}

function failure(reviewers: Reviewer[], cancelled: boolean): ErrorInfo {
  if (cancelled) return toErrorInfo(cancelledReview());
  const causes = reviewers.map(({ member, status, error }) => `${member}: ${error?.code ?? status}`);
  const { code, hint, kind } = reviewers.find(({ error }) => error)?.error ?? toErrorInfo(undefined);
  return { code, message: `No reviewer gave a valid review (${causes.join(', ')}).`, hint, kind };
}

export function cancelledReview(): HubError {
  return new HubError('cancelled', 'The review was cancelled.', 'Start it again if it is still wanted.');
}
