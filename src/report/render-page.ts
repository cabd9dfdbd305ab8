import { revealControls } from '../common/text.js';
import { NAME } from '../package.js';
import { tallyOf } from '../workflows/review/markdown.js';
import { CITATION_NOTE, SEVERITIES } from '../workflows/review/terms.js';
import type { FindingWithCode } from '../workflows/review/types.js';
import { renderColumns } from './columns.js';
import { renderDiff } from './diff.js';
import { alerts, factList, patchNote, section } from './elements.js';
import { renderEarlierFindings, renderFindings } from './findings.js';
import { Markup, markup, type Content } from './markup.js';
import type { Page } from './page.js';
import { parseDiff } from './parse-diff.js';
import { renderSolve } from './solve.js';
import { STYLE } from './style.js';
import { renderTimeline } from './timeline.js';

/** A second guard behind the escaping: the browser runs no script and fetches nothing. */
const POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'";
const WORDS = new Map([
  ['run', { kind: 'Run', columns: 'Answer' }],
  ['compare', { kind: 'Comparison', columns: 'Answers' }],
  ['review', { kind: 'Review', columns: 'Reviewers' }],
  ['solve', { kind: 'Solve', columns: 'What the agents said' }],
]);
/** A longer prompt starts folded. */
const OPEN_PROMPT_CHARS = 1200;

/** One self-contained HTML document without scripts. The same page always gives the same bytes. */
export function renderPage(page: Page): string {
  const { html } = markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta http-equiv="x-dns-prefetch-control" content="off">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>${page.title} · ${NAME}</title>
<style>${new Markup(STYLE)}</style>
</head>
<body>
${page.notice && markup`<p class="notice" role="note">${page.notice}</p>`}
<main>
<header><p class="kind">${NAME} <span>/</span> ${WORDS.get(page.kind)?.kind ?? page.kind}</p>
<h1>${page.title}</h1>${factList('facts', page.facts)}</header>
${alerts(page)}${renderSections(page)}
<footer>${page.note && markup`<p>${page.note}</p>`}${!!page.findings?.length && markup`<p>${CITATION_NOTE}</p>`}</footer>
</main>
</body>
</html>
`;
  return revealControls(html.replace(/\r\n?/g, '\n'));
}

function renderSections(page: Page): Content {
  const {
    kind,
    prompt,
    columns,
    findings,
    fixed = [],
    dismissed = [],
    solve,
    diff = '',
    leftOut = [],
    patches = [],
    tables = [],
  } = page;
  const files = parseDiff(diff);
  return [
    prompt &&
      markup`<details class="card prompt"${prompt.length <= OPEN_PROMPT_CHARS && markup` open`}>
<summary>Prompt</summary><p>${prompt}</p></details>\n`,
    solve && renderSolve(solve, columns, patches),
    columns.length > 0 && section(WORDS.get(kind)?.columns ?? 'Answers', renderColumns(columns)),
    findings &&
      section(
        'Findings',
        renderFindings(findings, columns, files, patches),
        [severityCounts(findings), tallyOf({ findings, fixed, dismissed })].filter(Boolean).join(' — '),
      ),
    fixed.length > 0 && section('Fixed', renderEarlierFindings(fixed, { withReasons: true })),
    dismissed.length > 0 && section('Dismissed', renderEarlierFindings(dismissed)),
    columns.some(({ steps }) => steps?.length) && section('Timeline', renderTimeline(columns)),
    files.length + leftOut.length > 0 &&
      section('Changes', [kind === 'run' && patches.map((patch) => patchNote(patch)), renderDiff(files, leftOut)]),
    tables.map(({ title, rows }) => section(title, factList('card rows', rows))),
  ];
}

function severityCounts(findings: FindingWithCode[]): string {
  return SEVERITIES.flatMap((level) => {
    const { length } = findings.filter(({ severity, standing }) => severity === level && standing !== 'refuted');
    return length > 0 ? `${length} ${level}` : [];
  }).join(' · ');
}
