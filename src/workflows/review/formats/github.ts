import { plural } from '../../../common/text.js';
import { NAME } from '../../../package.js';
import { CITATION_NOTE } from '../terms.js';
import type { Finding, Proof } from '../types.js';
import { safeCode, safeCodeBlock, safeLine, safeQuote } from './github-text.js';
import { rangeWith } from './hunks.js';
import type { Layout } from './layout.js';
import { findingFacts, type Source } from './source.js';

/** More at once run into GitHub's rate limits. */
const MAX_COMMENTS = 30;
/** GitHub takes 65,536 characters. The rest is room for headings and the closing lines. */
const MAX_BODY_CHARS = 62_000;
const MAX_WARNINGS = 10;
const GAP = '\n\n';

interface Position {
  path: string;
  line: number;
  side: 'LEFT' | 'RIGHT';
}

/** The body of `POST /repos/OWNER/REPO/pulls/NUMBER/reviews`. */
export interface GithubReview {
  commit_id?: string;
  event: 'COMMENT';
  body: string;
  comments: (Position & { body: string })[];
}

/** One line outside the diff fails the whole request, so a finding whose line is in any doubt goes in the body. */
export function githubReview(source: Source): GithubReview {
  const { layout, standing } = source;
  const comments: GithubReview['comments'] = [];
  const listed: Finding[] = [];
  for (const finding of standing) {
    // An open finding got its comment from the earlier review.
    const position = finding.progress !== 'open' && comments.length < MAX_COMMENTS && positionOf(finding, layout);
    if (position) comments.push({ ...position, body: inFull(finding) });
    else listed.push(finding);
  }
  // COMMENT is the one event that GitHub takes on one's own pull request too.
  return { commit_id: layout.headCommit, event: 'COMMENT', body: reviewBody(source, listed), comments };
}

function positionOf({ file, line, citation, deleted }: Finding, layout: Layout): Position | undefined {
  if (layout.headCommit === undefined || line === null || citation === 'not_found') return undefined;
  const path = layout.prefix + file;
  const hunks = layout.files.find((each) => each.path === path);
  const isInDiff = rangeWith(line, deleted ? hunks?.removed : hunks?.shown);
  return isInDiff && { path, line, side: deleted ? 'LEFT' : 'RIGHT' };
}

function reviewBody(source: Source, listed: Finding[]): string {
  const { runId, layout, refuted, fixed, dismissed } = source;
  const opening = openingBlocks(source, listed.length).join(GAP);
  let room = MAX_BODY_CHARS - opening.length;
  let omitted = 0;
  const takeRoom = (length: number): boolean => length <= room && (room -= length) >= 0;
  // Every finding gets one line first, and what room is then left goes to details.
  const groups = [listed, refuted, fixed, dismissed].map((findings, group) =>
    findings.flatMap((finding) => {
      const place = safeCode(layout.prefix + finding.file + (finding.line === null ? '' : `:${finding.line}`));
      const brief = `${place} ${headline(finding, group < 2)}`;
      if (takeRoom(brief.length + GAP.length)) return [{ finding, place, brief }];
      omitted++;
      return [];
    }),
  );
  const [own = [], ...setAside] = groups.map((entries, group) =>
    entries.map(({ finding, place, brief }) => {
      const full = group < 2 ? inFull(finding, place) : [brief, safeQuote(finding.reason ?? '')].join(GAP).trim();
      return takeRoom(full.length - brief.length) ? full : brief;
    }),
  );
  const note = source.standing.length + refuted.length > 0 ? ` ${CITATION_NOTE}` : '';
  return [
    opening,
    ...own,
    ...['refuted', 'fixed', 'dismissed'].map((word, index) => {
      const blocks = setAside[index] ?? [];
      return blocks.length > 0 && folded(plural(blocks.length, `${word} finding`), blocks);
    }),
    omitted > 0 && `**${plural(omitted, 'more finding')} did not fit here.**`,
    runId && `${safeCode(`${NAME} show ${runId}`)} prints the whole review.${note}`,
  ]
    .filter(Boolean)
    .join(GAP);
}

function openingBlocks({ error, change, warnings, reviewers, standing, layout }: Source, listed: number): string[] {
  const verdicts = reviewers.map(
    ({ member, verdict, status }) => `${member}: ${(verdict ?? status).replace('_', ' ')}`,
  );
  const commented = standing.length - listed;
  const count = `${plural(standing.length, 'finding')}${commented > 0 ? `, ${commented} in line comments` : ''}.`;
  return [
    change ? `## Review of ${safeLine(change.description)}` : '## Review',
    error && `**This review failed, so it does not show that the change is sound.** ${safeLine(error.message)}`,
    (!error || standing.length > 0) && `**${count}**`,
    verdicts.length > 0 && `Reviewers: ${safeLine(verdicts.join('; '))}.`,
    ...warnings.slice(0, MAX_WARNINGS).map((warning) => `**Warning:** ${safeLine(warning)}`),
    warnings.length > MAX_WARNINGS && `**${plural(warnings.length - MAX_WARNINGS, 'more warning')} did not fit here.**`,
    listed > 0 &&
      layout.headCommit === undefined &&
      'There are no line comments, because the reviewed change is not known to be the diff of a pull request.',
  ].filter((block) => typeof block === 'string');
}

/** A fixed or dismissed finding is not `current`: its standing is that of an earlier review. */
function headline(finding: Finding, current = true): string {
  const facts = safeLine([...(current ? findingFacts(finding) : []), finding.id].join(' · '));
  return `**${finding.severity}**: ${safeLine(finding.title)} · ${facts}`;
}

/** Without a `place` it is a line comment, which GitHub shows below the code. */
function inFull(finding: Finding, place?: string): string {
  const { quote, detail, reason, ground, proof } = finding;
  const blocks = [
    place ? `${place} ${headline(finding)}` : headline(finding),
    place && quote && safeCodeBlock(quote),
    safeQuote(detail),
    reason && `Examiner:\n${safeQuote(reason)}`,
    ground && `Its ground, in ${safeCode(ground.file)}:\n${safeCodeBlock(ground.quote)}`,
    proof && proofBlock(proof),
  ];
  let room = MAX_BODY_CHARS;
  return blocks.filter((block) => block && (room -= block.length + GAP.length) >= 0).join(GAP);
}

function proofBlock({ runId, command, test, before, after }: Proof): string {
  return folded('Proof: a test fails without the fix and passes with it', [
    safeCodeBlock(command),
    `The test:\n${safeCodeBlock(test)}`,
    `Without the fix:\n${safeCodeBlock(before)}`,
    `With the fix:\n${safeCodeBlock(after)}`,
    `The test and the fix are the patch of run ${safeCode(runId)}.`,
  ]);
}

function folded(summary: string, blocks: string[]): string {
  return [`<details><summary>${summary}</summary>`, ...blocks, '</details>'].join(GAP);
}
