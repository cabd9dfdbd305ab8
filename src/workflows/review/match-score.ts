import { withoutSpace, type LineRange } from './citations/source-text.js';
import type { CheckedFinding } from './types.js';
import { shareIdentifiers, wordSimilarity, wordingOf, type Wording } from './word-similarity.js';

/** How alike two findings must read: on the same lines, naming the same code, or only near each other. */
const SAME_LINES_LIKENESS = 0.25;
const SAME_NAMES_LIKENESS = 0.35;
const NEAR_LINES_LIKENESS = 0.4;
const NEAR_LINES = 5;
/** Above any score that words give, so that these pairs are joined first. */
const ONE_CITATION_SCORE = 100;
const MAX_CODE_CHARS = 1000;

export interface Comparable {
  finding: CheckedFinding;
  wording: Wording;
  lines: LineRange;
  /** The quote without white space, if it was found and its reviewer has no other finding on that line. */
  soleQuote: string;
}

export function comparables(findings: readonly CheckedFinding[]): Comparable[] {
  const placeOf = ({ member, file, line }: CheckedFinding): string => JSON.stringify([member, file, line]);
  const counts = new Map<string, number>();
  for (const place of findings.map(placeOf)) counts.set(place, (counts.get(place) ?? 0) + 1);
  return findings.map((finding) => {
    const { title, detail, quote, line, citation, code } = finding;
    const isSole = citation !== 'not_found' && line !== null && counts.get(placeOf(finding)) === 1;
    return {
      finding,
      wording: wordingOf(title, detail, quote.slice(0, MAX_CODE_CHARS)),
      lines: code?.cited ?? { first: line ?? 0, last: line ?? 0 },
      soleQuote: isSole ? withoutSpace(quote).slice(0, MAX_CODE_CHARS) : '',
    };
  });
}

/** 1 or more for two findings that are about the same thing. */
export function matchScore(a: Comparable, b: Comparable): number {
  if (a.finding.file !== b.finding.file) return 0;
  if (haveOneCitation(a, b)) return ONE_CITATION_SCORE + wordSimilarity(a.wording, b.wording);
  const needed = likenessNeeded(a, b);
  return needed === undefined ? 0 : wordSimilarity(a.wording, b.wording) / needed;
}

/** One reviewer may quote a whole statement, and the other only the part that is wrong. */
function haveOneCitation(a: Comparable, b: Comparable): boolean {
  if (!a.soleQuote || !b.soleQuote) return false;
  if (a.finding.line !== b.finding.line || a.finding.deleted !== b.finding.deleted) return false;
  return a.soleQuote.includes(b.soleQuote) || b.soleQuote.includes(a.soleQuote);
}

/** How alike two findings must read, which rises with their distance. Undefined if they are too far apart to match. */
function likenessNeeded(a: Comparable, b: Comparable): number | undefined {
  const gap = Math.max(a.lines.first - b.lines.last, b.lines.first - a.lines.last, 0);
  if (gap === 0) return SAME_LINES_LIKENESS;
  // One may cite the cause, and the other its effect.
  if (shareIdentifiers(a.wording, b.wording)) return SAME_NAMES_LIKENESS;
  return gap <= NEAR_LINES || hasNoPlace(a.finding) || hasNoPlace(b.finding) ? NEAR_LINES_LIKENESS : undefined;
}

/** A finding about a whole file, or one whose quote was not found, may be about any line. */
function hasNoPlace({ line, citation }: CheckedFinding): boolean {
  return line === null || citation === 'not_found';
}
