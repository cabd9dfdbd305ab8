import type { ErrorInfo, Failure } from '../../common/errors.js';
import { plural } from '../../common/text.js';
import { quoteName } from './change/file-diffs.js';
import { code, codeBlock, inline, quoted } from './markdown-text.js';
import { leftOutList } from './prompt.js';
import { CITATION_NOTE } from './terms.js';
import type { Finding, Remark, Reviewer, ReviewOutcome } from './types.js';

/** A review for a terminal, or for a comment on a pull request. */
export function reviewMarkdown(
  { change, reviewers, findings, warnings, failure, runId }: ReviewOutcome,
  word: (failure: Failure) => ErrorInfo,
): string {
  const reviewed = reviewers.some(({ verdict }) => verdict !== null);
  return [
    `# Review of ${inline(change.description)} (${plural(change.files, 'file')})`,
    failure && `**${inline(failure.message)}**`,
    ...warnings.map((warning) => `**Warning:** ${inline(warning)}`),
    ...(reviewed ? [`## ${plural(findings.length, 'finding')}`, ...findings.flatMap(findingBlocks)] : []),
    '## Reviewers',
    ...reviewers.flatMap((reviewer) => reviewerBlocks(reviewer, word)),
    ...(change.leftOutCount > 0
      ? ['## Left out of the diff', leftOutList(change, (name) => code(quoteName(name)))]
      : []),
    `Run ${runId}. ${CITATION_NOTE}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

function findingBlocks(finding: Finding, index: number): string[] {
  const { severity, title, file, line, quote, detail, foundBy, alsoSaid = [] } = finding;
  const place = code(quoteName(file) + (line === null ? '' : `:${line}`));
  const ownWords = (remark: Remark): string =>
    quoted(
      `**${remark.member}** (${remark.severity}${remark.citation === 'not_found' ? ', citation not found' : ''}): ${remark.title}\n\n${remark.detail}`,
    );
  return [
    `### ${index + 1}. ${severity}: ${inline(title)}`,
    `${place} · ${citationWords(finding)} · found by ${inline(foundBy.join(', '))}`,
    quote && codeBlock(quote),
    quoted(`**${foundBy[0] ?? ''}**: ${detail}`),
    ...alsoSaid.map(ownWords),
  ];
}

export function citationWords({ citation, citedLine, deleted }: Finding): string {
  const where = deleted ? ', in deleted code' : '';
  if (citation === 'not_found') return 'citation not found';
  if (citation === 'verified') return `citation verified${where}`;
  return `line corrected${citedLine === undefined ? '' : ` from ${citedLine}`}${where}`;
}

function reviewerBlocks(
  { member, status, verdict, summary, prose, failure, warnings = [] }: Reviewer,
  word: (failure: Failure) => ErrorInfo,
): string[] {
  return [
    `### ${inline(member)}: ${(verdict ?? status).replace('_', ' ')}`,
    ...(failure ? [inline(`${failure.code}: ${failure.message}`), inline(word(failure).hint)] : []),
    ...warnings.map(inline),
    quoted(summary ?? prose ?? ''),
  ];
}
