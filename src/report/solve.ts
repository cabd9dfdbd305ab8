import { describeCheck, type CheckResult } from '../workflows/checks/check-result.js';
import { scoreColumns, verdictCell, type Cell } from '../workflows/solve/scoreboard.js';
import type { Candidate, SolveOutcome } from '../workflows/solve/types.js';
import { renderDiff } from './diff.js';
import { agentColour, agentName, badge, patchNote, section } from './elements.js';
import { renderInlineMarkdown } from './markdown.js';
import { markup, type Content, type Markup } from './markup.js';
import type { Column, Patch, Solve } from './page.js';
import { parseDiff } from './parse-diff.js';

/** The evidence: the scoreboard, whose tests each patch passes, and the patches side by side. */
export function renderSolve({ outcome, diffs }: Solve, columns: Column[], patches: Patch[]): Content {
  const { candidates, recommended, reason, baseline } = outcome;
  const cards = candidates.map((candidate, index) => renderPatch(candidate, diffs[index] ?? '', index, patches));
  return [
    section('Scoreboard', [
      markup`<p class="verdict alert ${recommended ? 'good' : 'warn'}">${renderInlineMarkdown(reason)}</p>`,
      renderScoreboard(outcome, columns),
    ]),
    candidates.some(({ passed }) => passed !== null) &&
      section('Whose tests each patch passes', renderGrid(candidates, columns)),
    baseline.checks.length > 0 && section('The starting state', baseline.checks.map(renderCheck)),
    section('Patches', markup`<div class="columns patches">${cards}</div>`),
  ];
}

function renderScoreboard(outcome: SolveOutcome, columns: Column[]): Markup {
  const scores = scoreColumns(outcome);
  const rows = outcome.candidates.map((candidate) => [
    [
      agentName(candidate.member, columns),
      candidate.runId === outcome.recommended && [' ', badge('good', 'recommended')],
    ],
    ...scores.map(({ cell }) => renderCell(cell(candidate))),
  ]);
  return renderTable('scoreboard', ['Agent', ...scores.map(({ title }) => title)], rows);
}

/** Only tests that fail on the starting state and pass on their author's patch get a column. */
function renderGrid(candidates: Candidate[], columns: Column[]): Markup {
  const authors = candidates.filter(({ testsFailOnStart }) => testsFailOnStart);
  const result = (candidate: Candidate, author: Candidate): Cell =>
    candidate === author
      ? { text: 'its own' }
      : verdictCell(candidate.crossChecks.find(({ member }) => member === author.member)?.passed);
  const rows = candidates.map((candidate) => [
    agentName(candidate.member, columns),
    renderCell(verdictCell(candidate.passedOriginalTests)),
    ...authors.map((author) => renderCell(result(candidate, author))),
  ]);
  const heads = authors.map(({ member }) => ['Tests of ', agentName(member, columns)]);
  return renderTable('grid', ['Code of', 'Original tests', ...heads], rows);
}

function renderTable(name: string, heads: Content[], rows: Content[][]): Markup {
  const renderRow = ([first, ...cells]: Content[]): Markup =>
    markup`<tr><th scope="row">${first}</th>${cells.map((cell) => markup`<td>${cell}</td>`)}</tr>\n`;
  return markup`<div class="card scores"><table class="${name}">
<thead><tr>${heads.map((head) => markup`<th scope="col">${head}</th>`)}</tr></thead>
<tbody>${rows.map(renderRow)}</tbody></table></div>`;
}

function renderCell({ text, tone }: Cell): Content {
  return tone ? badge(tone, text) : text;
}

function renderCheck(check: CheckResult): Markup {
  const title = markup`<code>${check.command}</code>${badge(check.passed ? 'good' : 'bad', describeCheck(check))}`;
  if (!check.output) return markup`<div class="card check"><header>${title}</header></div>\n`;
  return markup`<details class="card check"><summary>${title}</summary><pre>${check.output}</pre></details>\n`;
}

function renderPatch(
  { member, runId, checks, changedTests, suspectFiles, findings = [] }: Candidate,
  diff: string,
  index: number,
  patches: Patch[],
): Markup {
  const patch = patches.find((each) => each.runId === runId);
  const files = parseDiff(diff);
  const notes = findings.map(
    ({ severity, title, detail, file, line, foundBy, citation }) => markup`<details class="card check">
<summary><span><span class="severity ${severity}">${severity}</span> ${renderInlineMarkdown(title)} ${citation === 'not_found' && badge('plain', 'citation not found')}</span></summary>
<pre>${file}${line !== null && `:${line}`}, found by ${foundBy.join(', ')}\n\n${detail}</pre></details>\n`,
  );
  return markup`<article class="patch ${agentColour(index)}">
<header><h3 class="name">${member}</h3><code class="quiet">${runId}</code></header>
${patch && patchNote(patch)}
${changedTests.length > 0 && markup`<p class="alert warn">Changes tests or their configuration: ${changedTests.join(', ')}</p>`}
${suspectFiles && markup`<p class="alert warn">Adds code that can end or detect a test run: ${suspectFiles.join(', ')}</p>`}
${checks.filter(({ passed }) => !passed).map(renderCheck)}${notes}
${files.length > 0 ? renderDiff(files) : markup`<p class="card empty quiet">No patch.</p>`}</article>\n`;
}
