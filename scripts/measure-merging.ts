// Measures the merging of findings on a checkout of https://github.com/kodustech/codereviewbench.
// Usage: npx tsx scripts/measure-merging.ts CHECKOUT [tuning|held-out]
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { checkCitations, type ReportedFinding, type ReviewedCode } from '../src/workflows/review/citations/check.js';
import { SourceText } from '../src/workflows/review/citations/source-text.js';
import { groupFindings } from '../src/workflows/review/merge.js';
import type { CheckedFinding } from '../src/workflows/review/types.js';

/** One model's review of one change. */
interface Sample {
  testDescription: string;
  modelSlug: string;
  fileContent: string;
  referenceBugs: { relevantFile: string }[];
  response: { relevantFile: string; suggestionContent: string; existingCode: string }[];
  judges: Record<'sonnet' | 'gpt', { reasoning: string }>;
}

/** `bugs` are the planted bugs that it matches. They are unknown if no judge named any finding of its review. */
type Labelled = CheckedFinding & { bugs?: number[] };

interface Pair {
  isSame: boolean;
  isMerged: boolean;
  /** Both findings match a planted bug. */
  isPlanted: boolean;
}

const [checkout, half = 'tuning'] = process.argv.slice(2);
if (!checkout || !['tuning', 'held-out'].includes(half)) {
  console.error('Usage: npx tsx scripts/measure-merging.ts CHECKOUT [tuning|held-out]');
  process.exit(2);
}
const samples = JSON.parse(readFileSync(path.join(checkout, 'src/lib/data/samples.json'), 'utf8')) as Sample[];
const changes = [...new Set(samples.map((sample) => sample.testDescription))].filter((name) => halfOf(name) === half);
const panels = await Promise.all(
  changes.map((name) => labelledReviews(samples.filter((sample) => sample.testDescription === name))),
);
console.log(`The ${half} half: ${changes.length} changes`);
report(
  'All models of a change merged at once',
  panels.flatMap((reviews) => judgePairs(reviews.flat())),
);
report(
  'Two models at a time',
  panels.flatMap(pairsOf).flatMap((reviews) => judgePairs(reviews.flat())),
);

function report(title: string, pairs: Pair[]): void {
  const merged = pairs.filter(({ isMerged }) => isMerged);
  const right = merged.filter(({ isSame }) => isSame).length;
  const share = ({ length }: Pair[]): string => `${((100 * right) / length).toFixed(1)}% (${right} of ${length} pairs)`;
  console.log(`${title}
  recall ${share(pairs.filter(({ isSame }) => isSame))}
  precision ${share(merged.filter(({ isPlanted }) => isPlanted))}
  precision if a finding of no planted bug differs from every finding of one ${share(merged)}`);
}

function judgePairs(findings: Labelled[]): Pair[] {
  const groups = new Map(groupFindings(findings).flatMap((group) => group.map((finding) => [finding, group])));
  return pairsOf(findings).flatMap(([a, b]) => {
    // Nothing says whether two findings that match no planted bug are one problem.
    if (a.member === b.member || !a.bugs || !b.bugs || a.bugs.length + b.bugs.length === 0) return [];
    const isSame = a.bugs.some((bug) => b.bugs?.includes(bug));
    return { isSame, isMerged: groups.get(a) === groups.get(b), isPlanted: a.bugs.length > 0 && b.bugs.length > 0 };
  });
}

function pairsOf<Item>(items: Item[]): [Item, Item][] {
  return items.flatMap((a, index) => items.slice(index + 1).map((b): [Item, Item] => [a, b]));
}

async function labelledReviews(reviews: Sample[]): Promise<Labelled[][]> {
  const findings = await findingsOf(reviews);
  return reviews.map(({ modelSlug, judges }) => {
    const matches = [judges.sonnet, judges.gpt]
      .map(({ reasoning }) => matchesIn(reasoning))
      .find(({ length }) => length > 0);
    const bugsOf = (index: number): number[] | undefined =>
      matches?.filter((match) => match.index === index).map(({ bug }) => bug);
    return findings
      .filter(({ member }) => member === modelSlug)
      .map((finding, index) => ({ ...finding, bugs: bugsOf(index) }));
  });
}

function halfOf(name: string): string {
  return createHash('sha256').update(name).digest().readUInt8(0) % 2 === 0 ? 'tuning' : 'held-out';
}

/** The data has no titles and no lines, so the first sentence is the title, and the citation check finds the line. */
async function findingsOf(reviews: Sample[]): Promise<CheckedFinding[]> {
  const [{ fileContent, referenceBugs }] = reviews as [Sample];
  const file = referenceBugs[0]?.relevantFile ?? '';
  const after = new SourceText(fileContent.split('\n').map((line) => line.replace(/^\d+: ?/, '')));
  const reported = reviews.flatMap(({ modelSlug, response }) =>
    response.map(({ relevantFile, suggestionContent, existingCode }): ReportedFinding => {
      const [title = '', ...rest] = suggestionContent.split(/(?<=[.:!?])\s+/);
      const words = { title, detail: rest.join(' '), severity: 'high' as const };
      return { member: modelSlug, file: relevantFile, line: null, quote: existingCode, ...words };
    }),
  );
  const read: ReviewedCode['read'] = () => Promise.resolve(new Map([[file, { file, versions: { after } }]]));
  const { findings } = await checkCitations(reported, {
    cwd: '/',
    prefix: '',
    changed: [file],
    redact: (text) => text,
    read,
  });
  return findings;
}

/** Which finding matches which planted bug, from a judge's lines such as "2. Stale closure: FOUND (Suggestion 1)". */
function matchesIn(reasoning: string): { bug: number; index: number }[] {
  const coverage = /Step 2[^]*?(?=Step 3|$)/.exec(reasoning)?.[0] ?? '';
  const items = coverage.split(/\n(?=\W*(?:Reference |Ref )?(?:issue |bug )?#?\d+\b)/i).slice(1);
  return items.flatMap((item) => {
    const [paragraph = ''] = item.split('\n\n');
    if (!/\bFOUND\b/.test(paragraph) || /MISSED|NOT FOUND/.test(paragraph)) return [];
    const bug = Number(/\d+/.exec(paragraph)?.[0]);
    const named = paragraph.match(/Suggestions? #?\d+(?:(?:, and |, | and | & |\/)#?\d+)*/gi) ?? [];
    return (named.join().match(/\d+/g) ?? []).map((number) => ({ bug, index: Number(number) - 1 }));
  });
}
