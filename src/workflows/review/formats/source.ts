import type { ErrorInfo, Failure } from '../../../common/errors.js';
import { plural } from '../../../common/text.js';
import type { UnfinishedOutcome } from '../../../records/outcomes.js';
import { readExcerpts } from '../evidence.js';
import type { ChangeSummary, Finding, FindingWithCode, Reviewer, ReviewOutcome } from '../types.js';
import { readLayout, type Layout } from './layout.js';

/** What a document for another program is written from. A review that never began has no `change`. */
export interface Source {
  runId?: string;
  /** Present unless the review succeeded. */
  error?: Pick<ErrorInfo, 'code' | 'message'>;
  warnings: string[];
  change?: ChangeSummary;
  layout: Layout;
  reviewers: Reviewer[];
  /** The findings that are not refuted. */
  standing: FindingWithCode[];
  refuted: Finding[];
  fixed: Finding[];
  dismissed: Finding[];
}

const NO_LAYOUT: Layout = { prefix: '', files: [] };

export function readSource(
  stateDir: string,
  outcome: ReviewOutcome | UnfinishedOutcome,
  word: (failure: Failure) => ErrorInfo,
): Source {
  const nothing = {
    warnings: [],
    layout: NO_LAYOUT,
    reviewers: [],
    standing: [],
    refuted: [],
    fixed: [],
    dismissed: [],
  };
  const error = outcome.failure && word(outcome.failure);
  if (outcome.kind === 'unfinished') return { ...nothing, runId: outcome.runId, error };
  const { runId, cwd, change, reviewers, fixed = [], dismissed = [] } = outcome;
  const layout = readLayout(stateDir, runId, cwd);
  const excerpts = readExcerpts(stateDir, runId);
  const findings = outcome.findings.map((finding, index) => ({ ...finding, code: excerpts[index] ?? undefined }));
  const warnings = [...outcome.warnings];
  if (!layout) warnings.push('The repository is no longer there, so paths are relative to the reviewed directory.');
  // A review of release 1.0.0, which has no `identity`, has no warning of its own that names these files.
  if (change.leftOutCount > 0 && !outcome.identity)
    warnings.push(`The reviewers were not given the whole diff of ${plural(change.leftOutCount, 'file')}.`);
  return {
    runId,
    error,
    warnings,
    change,
    layout: layout ?? NO_LAYOUT,
    reviewers,
    standing: findings.filter(({ standing }) => standing !== 'refuted'),
    refuted: outcome.findings.filter(({ standing }) => standing === 'refuted'),
    fixed,
    dismissed,
  };
}

/** How far a finding can be relied on, as short phrases. They hold members' names, which are foreign text. */
export function findingFacts({
  standing,
  examinedBy = [],
  proof,
  progress,
  foundBy,
  citation,
  deleted,
}: Finding): string[] {
  return [
    proof || examinedBy.length === 0 ? standing : `${standing}, examined by ${examinedBy.join(', ')}`,
    ...(progress ? [progress === 'open' ? 'still open' : 'new'] : []),
    `found by ${foundBy.join(', ')}`,
    ...(citation === 'not_found' ? ['the quoted code was not found'] : deleted ? ['in deleted code'] : []),
  ];
}
