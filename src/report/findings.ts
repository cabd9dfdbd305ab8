import { distance } from '../workflows/review/citations/source-text.js';
import { citationWords } from '../workflows/review/markdown.js';
import type { FindingWithCode, Remark } from '../workflows/review/types.js';
import { codeRow } from './diff.js';
import { renderInlineMarkdown, renderMarkdown } from './markdown.js';
import { markup, type Content, type Markup } from './markup.js';
import type { Column } from './page.js';
import type { FileDiff } from './parse-diff.js';
import { agentName, badge } from './parts.js';

const CITATION_TONES = { verified: 'good', moved: 'warn', not_found: 'bad' } as const;

export function renderFindings(findings: FindingWithCode[], columns: Column[], files: FileDiff[]): Content {
  if (findings.length === 0) return markup`<p class="card empty quiet">No findings were reported.</p>`;
  const diffs = new Map(files.map((file) => [file.name, file]));
  return findings.map((finding) => renderFinding(finding, columns, diffs.get(finding.file)));
}

function renderFinding(finding: FindingWithCode, columns: Column[], diff?: FileDiff): Markup {
  const { severity, title, detail, file, line, citation, foundBy, alsoSaid = [] } = finding;
  const remarks = [{ member: foundBy[0] ?? '', severity, title, detail, line, citation }, ...alsoSaid];
  const renderRemark = (remark: Remark): Markup => markup`<div class="remark">${agentName(remark.member, columns)}
${remark.severity !== severity && markup`<span class="quiet">rated it ${remark.severity}</span>`}
${remark.citation === 'not_found' && citation !== 'not_found' && badge('bad', 'citation not found')}
${remark.title !== title && markup`<p class="own-title">${renderInlineMarkdown(remark.title)}</p>`}
${renderMarkdown(remark.detail)}</div>`;

  return markup`<article class="card finding">
<header><span class="severity ${severity}">${severity}</span><h3>${renderInlineMarkdown(title)}</h3>
<span class="quiet">found by ${foundBy.length} of ${columns.length}</span></header>
<div class="remarks">${remarks.map(renderRemark)}</div>
<figure><figcaption><code>${file}${line !== null && `:${line}`}</code>${badge(CITATION_TONES[citation], citationWords(finding))}</figcaption>
${renderCode(finding, diff)}</figure></article>\n`;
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
