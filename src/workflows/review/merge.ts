import { comparables, matchScore, type Comparable } from './match-score.js';
import { SEVERITIES } from './terms.js';
import type { CheckedFinding, MergedFinding, MergedWithCode, Remark, Severity } from './types.js';

/** How well the findings of two groups must match on average, each pair counting for 1 at most. */
const MIN_MEAN_SCORE = 0.7;

interface Entry extends Comparable {
  /** Shared by the entries that have been merged. */
  group: Entry[];
}

/** Joins what different reviewers said of one problem, and orders the result by severity, then agreement. */
export function mergeFindings(findings: readonly CheckedFinding[]): MergedWithCode[] {
  return groupFindings(findings).map(combine).sort(byImportance);
}

/** The findings that are about one problem, as groups. No group holds two of one member. */
export function groupFindings(findings: readonly CheckedFinding[]): CheckedFinding[][] {
  const entries = comparables(findings).map((comparable) => {
    const entry: Entry = { ...comparable, group: [] };
    entry.group.push(entry);
    return entry;
  });
  const pairs = entries.flatMap((a, index) =>
    entries.slice(index + 1).flatMap((b) => {
      const score = a.finding.member === b.finding.member ? 0 : matchScore(a, b);
      return score >= 1 ? { a, b, score } : [];
    }),
  );
  // Best pairs first, so that a finding joins its closest match and not merely its first.
  for (const { a, b } of pairs.sort((x, y) => y.score - x.score)) {
    if (!belongTogether(a.group, b.group)) continue;
    const group = [...a.group, ...b.group];
    for (const entry of group) entry.group = group;
  }
  return [...new Set(entries.map(({ group }) => group))].map((group) => group.map(({ finding }) => finding));
}

export function byImportance(a: MergedFinding, b: MergedFinding): number {
  return (
    bySeverity(a, b) ||
    b.foundBy.length - a.foundBy.length ||
    byCitation(a, b) ||
    a.file.localeCompare(b.file, 'en') ||
    (a.line ?? 0) - (b.line ?? 0)
  );
}

export function bySeverity(a: { severity: Severity }, b: { severity: Severity }): number {
  return SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity);
}

function byCitation(a: Pick<Remark, 'citation'>, b: Pick<Remark, 'citation'>): number {
  return Number(a.citation === 'not_found') - Number(b.citation === 'not_found');
}

/** What one reviewer listed as two findings stays two, and one broad finding does not chain two narrow ones. */
function belongTogether(left: Entry[], right: Entry[]): boolean {
  if (left.some((a) => right.some((b) => a.finding.member === b.finding.member))) return false;
  const scores = left.flatMap((a) => right.map((b) => Math.min(matchScore(a, b), 1)));
  return scores.reduce((sum, score) => sum + score) / scores.length >= MIN_MEAN_SCORE;
}

function combine(group: CheckedFinding[]): MergedWithCode {
  const [worst] = group.toSorted(bySeverity) as [CheckedFinding];
  const [{ member, ...lead }, ...others] = group.sort((a, b) => byCitation(a, b) || bySeverity(a, b)) as [
    CheckedFinding,
    ...CheckedFinding[],
  ];
  const alsoSaid = others.map(({ member, severity, title, detail, line, citation }): Remark => {
    return { member, severity, title, detail, line, citation };
  });
  return {
    ...lead,
    severity: worst.severity,
    foundBy: [member, ...others.map((other) => other.member)],
    ...(alsoSaid.length > 0 && { alsoSaid }),
  };
}
