import type { LineRange } from './citations/source-text.js';
import { SEVERITIES } from './terms.js';
import type { CheckedFinding, MergedFinding, MergedWithCode, Remark, Severity } from './types.js';
import { wordSimilarity, wordingOf, type Wording } from './wording.js';

/** How alike two findings must read when their lines overlap, and when they are only near each other. */
const SAME_LINES_LIKENESS = 0.25;
const NEAR_LINES_LIKENESS = 0.45;
const NEAR_LINES = 5;
const MAX_CODE_CHARS = 1000;

interface Entry {
  finding: CheckedFinding;
  wording: Wording;
  /** Shared by the entries that have been merged. */
  group: Entry[];
}

/** Joins what different reviewers said of one problem, and orders the result by severity, then agreement. */
export function mergeFindings(findings: readonly CheckedFinding[]): MergedWithCode[] {
  return groupFindings(findings).map(combine).sort(byImportance);
}

/** The findings that are about one problem, as groups. No group holds two of one member. */
export function groupFindings(findings: readonly CheckedFinding[]): CheckedFinding[][] {
  const entries = findings.map((finding) => {
    const wording = wordingOf(finding.title, finding.detail, finding.quote.slice(0, MAX_CODE_CHARS));
    const entry: Entry = { finding, wording, group: [] };
    entry.group.push(entry);
    return entry;
  });
  const pairs = entries.flatMap((a, index) =>
    entries.slice(index + 1).flatMap((b) => {
      const score = matchScore(a, b);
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

/** 1 or more for two findings that are about the same thing. */
function matchScore(a: Entry, b: Entry): number {
  if (a.finding.file !== b.finding.file) return 0;
  const gap = linesBetween(a.finding, b.finding);
  if (gap > NEAR_LINES) return 0;
  return wordSimilarity(a.wording, b.wording) / (gap === 0 ? SAME_LINES_LIKENESS : NEAR_LINES_LIKENESS);
}

function linesBetween(a: CheckedFinding, b: CheckedFinding): number {
  const rangeOf = ({ code, line }: CheckedFinding): LineRange => code?.cited ?? { first: line ?? 0, last: line ?? 0 };
  // A finding about a whole file is near all of its lines.
  if ((a.line === null) !== (b.line === null)) return NEAR_LINES;
  return Math.max(rangeOf(a).first - rangeOf(b).last, rangeOf(b).first - rangeOf(a).last, 0);
}

/** What one reviewer listed as two findings stays two, and one broad finding does not chain two narrow ones. */
function belongTogether(left: Entry[], right: Entry[]): boolean {
  const pairs = left.flatMap((a) => right.map((b) => [a, b] as const));
  if (pairs.some(([a, b]) => a.finding.member === b.finding.member)) return false;
  return pairs.every(([a, b]) => matchScore(a, b) >= 0.5);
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
