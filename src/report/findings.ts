import { plural } from '../common/text.js';
import { distance } from '../workflows/review/citations/source-text.js';
import { citationWords } from '../workflows/review/markdown.js';
import { PROGRESS_WORDS } from '../workflows/review/terms.js';
import type { Finding, FindingWithCode, Proof, Remark, Standing } from '../workflows/review/types.js';
import { codeRow, renderDiff } from './diff.js';
import { agentName, badge, patchNote, type Tone } from './elements.js';
import { renderInlineMarkdown, renderMarkdown } from './markdown.js';
import { markup, type Content, type Markup } from './markup.js';
import type { Column, Patch } from './page.js';
import { parseDiff, type FileDiff } from './parse-diff.js';

const CITATION_TONES = { verified: 'good', moved: 'warn', not_found: 'bad' } as const;
const STANDING_TONES: Record<Standing, Tone> = {
  proven: 'bad',
  confirmed: 'warn',
  uncertain: 'plain',
  unexamined: 'plain',
  refuted: 'good',
};

/** Refuted findings are folded away, below the others. */
export function renderFindings(
  findings: FindingWithCode[],
  columns: Column[],
  files: FileDiff[],
  patches: Patch[],
): Content {
  if (findings.length === 0) return markup`<p class="card empty quiet">No findings were reported.</p>`;
  const diffs = new Map(files.map((file) => [file.name, file]));
  const render = (finding: FindingWithCode): Markup =>
    renderFinding(finding, columns, patches, diffs.get(finding.file));
  const refuted = findings.filter(({ standing }) => standing === 'refuted');
  return [
    findings.filter(({ standing }) => standing !== 'refuted').map(render),
    refuted.length > 0 &&
      markup`<details class="card refuted"><summary>${plural(refuted.length, 'refuted finding')}</summary>${refuted.map(render)}</details>\n`,
  ];
}

/** One row for each finding of an earlier review that is now fixed or dismissed. */
export function renderEarlierFindings(findings: Finding[], { withReasons = false } = {}): Markup {
  const rows = findings.map(
    (finding) => markup`<div><dt><code>${finding.id}</code> ${placeOf(finding)}</dt>
<dd><b>${renderInlineMarkdown(finding.title)}</b> ${withReasons && finding.reason}</dd></div>`,
  );
  return markup`<dl class="card rows">${rows}</dl>`;
}

function renderFinding(finding: FindingWithCode, columns: Column[], patches: Patch[], diff?: FileDiff): Markup {
  const { id, severity, title, detail, line, citation, foundBy, alsoSaid = [], standing, progress, proof } = finding;
  const remarks = [{ member: foundBy[0] ?? '', severity, title, detail, line, citation }, ...alsoSaid];
  const renderRemark = (remark: Remark): Markup => markup`<div class="remark">${agentName(remark.member, columns)}
${remark.severity !== severity && markup`<span class="quiet">rated it ${remark.severity}</span>`}
${remark.file && markup`<span class="quiet">in ${remark.file}</span>`}
${remark.citation === 'not_found' && citation !== 'not_found' && badge('bad', 'citation not found')}
${remark.title !== title && markup`<p class="own-title">${renderInlineMarkdown(remark.title)}</p>`}
${renderMarkdown(remark.detail)}</div>`;

  return markup`<article class="card finding">
<header><span class="severity ${severity}">${severity}</span><h3>${renderInlineMarkdown(title)}</h3>
<span class="standing">${badge(STANDING_TONES[standing], standing)} ${progress && badge('plain', PROGRESS_WORDS[progress])}</span>
<span class="quiet">found by ${foundBy.length} of ${Math.max(columns.length, foundBy.length)} · ${id}</span></header>
<div class="remarks">${remarks.map(renderRemark)}${renderExamination(finding)}</div>
<figure><figcaption><code>${placeOf(finding)}</code>${badge(CITATION_TONES[citation], citationWords(finding))}</figcaption>
${renderCode(finding, diff)}</figure>${proof && renderProof(proof, patches)}</article>\n`;
}

function renderExamination({ examinedBy, reason = '', ground, unproven }: Finding): Content {
  return [
    examinedBy &&
      markup`<div class="examination"><span class="quiet">Examined by ${examinedBy.join(', ')}</span>${renderMarkdown(reason)}
${ground && markup`<p class="quiet">The hub found this at ${placeOf(ground)}</p><pre>${ground.quote}</pre>`}</div>`,
    unproven && markup`<p class="quiet">Not proven. ${unproven}</p>`,
  ];
}

function renderProof({ runId, command, test, before, after, fix }: Proof, patches: Patch[]): Markup {
  const patch = patches.find((each) => each.runId === runId);
  const output = (tone: Tone, title: string, text: string): Markup =>
    markup`<details class="card check"><summary>${badge(tone, title)}</summary><pre>${text || 'It printed nothing.'}</pre></details>`;
  return markup`<div class="proof"><p>The hub ran this test with <code>${command}</code>. Its fix follows it.</p>
${renderDiff([...parseDiff(test), ...parseDiff(fix)])}
${output('bad', 'fails without the fix', before)}${output('good', 'passes with the fix', after)}
${patch && patchNote(patch, { isProof: true })}</div>`;
}

function placeOf({ file, line }: Pick<Finding, 'file' | 'line'>): string {
  return line === null ? file : `${file}:${line}`;
}

function renderCode({ code, quote, deleted, citation }: FindingWithCode, diff?: FileDiff): Content {
  if (!code) {
    const unfound =
      citation === 'not_found' && markup`<p class="quiet">The hub did not find this in the reviewed code.</p>`;
    return markup`<div class="quote">${quote && markup`<pre>${quote}</pre>`}${unfound}</div>`;
  }
  const change = deleted ? 'removed' : 'added';
  const changed = new Set(diff?.lines.filter(({ kind }) => kind === change).map((row) => row.before ?? row.after));
  const rows = code.lines.map((text, index) => {
    const number = code.firstLine + index;
    return codeRow(changed.has(number) ? change : 'same', [number], text, distance(code.cited, number) === 0);
  });
  return markup`<table class="code">${rows}</table>`;
}
