import type { ErrorInfo, Failure } from '../../common/errors.js';
import { plural } from '../../common/text.js';
import { repeatsCancellation } from '../repeats-cancellation.js';
import { quoteName } from './change/file-diffs.js';
import { code, codeBlock, inline, quoted } from './markdown-text.js';
import { leftOutList } from './prompt.js';
import { CITATION_NOTE, PROGRESS_WORDS, STANDINGS } from './terms.js';
import type { Finding, Proof, Remark, Reviewer, ReviewOutcome } from './types.js';

/** A review for a terminal, or for a comment on a pull request. */
export function reviewMarkdown(outcome: ReviewOutcome, word: (failure: Failure) => ErrorInfo): string {
  const { change, reviewers, findings, fixed = [], dismissed = [], warnings, failure, runId } = outcome;
  const reviewed = findings.length > 0 || reviewers.some(({ verdict }) => verdict !== null);
  const unrefuted = findings.filter((finding) => finding.standing !== 'refuted');
  const refuted = findings.filter((finding) => finding.standing === 'refuted');
  const tally = tallyOf(outcome);
  return [
    `# Review of ${inline(change.description)} (${plural(change.files, 'file')})`,
    failure && `**${inline(failure.message)}**`,
    ...warnings.map((warning) => `**Warning:** ${inline(warning)}`),
    ...(reviewed ? [`## ${plural(unrefuted.length, 'finding')}`, tally, ...unrefuted.flatMap(findingBlocks)] : []),
    ...shortList('Fixed', fixed),
    ...shortList('Refuted', refuted),
    ...shortList(
      'Dismissed',
      dismissed.map(({ reason, ground, ...finding }) => finding),
    ),
    '## Reviewers',
    ...reviewers.flatMap((reviewer) =>
      reviewerBlocks(
        repeatsCancellation(reviewer.failure, failure) ? { ...reviewer, failure: undefined } : reviewer,
        word,
      ),
    ),
    ...(change.leftOutCount > 0
      ? ['## Left out of the diff', leftOutList(change, (name) => code(quoteName(name)))]
      : []),
    change.rules &&
      `The reviewers were given the rules in ${change.rules.map((file) => code(quoteName(file))).join(', ')}.`,
    findings.length > 0 ? `Run ${runId}. ${CITATION_NOTE}` : `Run ${runId}.`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** How many findings have each standing, and with an earlier review how many are new, open and fixed. */
export function tallyOf({
  findings,
  fixed = [],
  dismissed = [],
}: Pick<ReviewOutcome, 'findings' | 'fixed' | 'dismissed'>): string {
  const unrefuted = findings.filter(({ standing }) => standing !== 'refuted');
  const counts: [string, number][] = [
    ...STANDINGS.map((name): [string, number] => [name, findings.filter(({ standing }) => standing === name).length]),
    ['new', unrefuted.filter(({ progress }) => progress === 'new').length],
    ['still open', unrefuted.filter(({ progress }) => progress === 'open').length],
    ['fixed', fixed.length],
    ['dismissed', dismissed.length],
  ];
  return counts.flatMap(([name, count]) => (count > 0 ? `${count} ${name}` : [])).join(' · ');
}

function findingBlocks(finding: Finding, index: number): (string | undefined)[] {
  const {
    id,
    severity,
    title,
    quote,
    detail,
    foundBy,
    alsoSaid = [],
    standing,
    progress,
    examinedBy,
    reason,
    unproven,
  } = finding;
  const ownWords = (remark: Remark): string =>
    quoted(
      `**${remark.member}** (${remark.severity}${remark.citation === 'not_found' ? ', citation not found' : ''}${remark.file ? `, in ${remark.file}` : ''}): ${remark.title}\n\n${remark.detail}`,
    );
  const state = [`**${standing}**`, progress && PROGRESS_WORDS[progress], `id ${code(id)}`].filter(Boolean).join(' · ');
  return [
    `### ${index + 1}. ${severity}: ${inline(title)}`,
    `${placeOf(finding)} · ${citationWords(finding)} · found by ${inline(foundBy.join(', '))} · ${state}`,
    quote && codeBlock(quote),
    quoted(`**${foundBy[0] ?? ''}**: ${detail}`),
    ...alsoSaid.map(ownWords),
    examinedBy && quoted(`**Examined by ${examinedBy.join(', ')}**: ${reason ?? ''}`),
    unproven && `Not proven. ${inline(unproven)}`,
    ...(finding.proof ? proofBlocks(finding.proof) : []),
  ];
}

function proofBlocks({ command, test, before, fix }: Proof): string[] {
  return [
    `The hub ran this test with ${code(command.replace(/\s+/g, ' '))}. It fails on the change, and passes with the fix below.`,
    codeBlock(test.trimEnd()),
    before && `Without the fix:\n\n${codeBlock(before)}`,
    `The fix:\n\n${codeBlock(fix.trimEnd())}`,
  ];
}

/** One line for each finding that needs no more attention. The JSON and the page have all of it. */
function shortList(title: string, findings: Finding[]): string[] {
  const lines = findings.map((finding) => {
    const { id, severity, reason, ground } = finding;
    const why = reason ? ` ${inline(reason)}` : '';
    const where = ground ? ` See ${placeOf(ground)}.` : '';
    return `- ${code(id)} ${severity}: ${inline(finding.title)} (${placeOf(finding)}).${why}${where}`;
  });
  return lines.length > 0 ? [`## ${title}`, lines.join('\n')] : [];
}

function placeOf({ file, line }: Pick<Finding, 'file' | 'line'>): string {
  return code(quoteName(file) + (line === null ? '' : `:${line}`));
}

export function citationWords({ citation, citedLine, deleted, codeChanged }: Finding): string {
  if (codeChanged) return 'its code has changed';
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
