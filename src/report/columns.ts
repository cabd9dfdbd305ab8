import { formatCost, formatDuration } from '../common/format.js';
import type { RunStatus } from '../records/schemas.js';
import { agentColour, alerts, badge, factList, type Tone } from './elements.js';
import { renderMarkdown } from './markdown.js';
import { markup, type Markup } from './markup.js';
import type { Column, Fact } from './page.js';

const STATUS_TONES: Record<RunStatus, Tone> = {
  queued: 'plain',
  running: 'plain',
  succeeded: 'good',
  failed: 'bad',
  timed_out: 'bad',
  cancelled: 'warn',
  interrupted: 'warn',
};

export function renderColumns(columns: readonly Column[]): Markup {
  return markup`<div class="columns">${columns.map(renderColumn)}</div>`;
}

function renderColumn(column: Column, index: number): Markup {
  const { name, status, verdict, answer } = column;
  const outcome = verdict
    ? badge(verdict === 'approve' ? 'good' : 'warn', verdict)
    : badge(STATUS_TONES[status], status);
  return markup`<article class="card column ${agentColour(index)}">
<header><h3 class="name">${name}</h3>${outcome}</header>
<div class="answer">${alerts(column)}${answer ? renderMarkdown(answer) : markup`<p class="quiet">No answer.</p>`}</div>
${factList('figures', figures(column))}</article>\n`;
}

function figures({ durationMs, usage, facts = [] }: Column): Fact[] {
  const known: Fact[] = [];
  if (durationMs !== undefined) known.push(['Time', formatDuration(durationMs)]);
  if (usage) {
    known.push(['Tokens in', formatCount(usage.inputTokens)]);
    if (usage.cachedInputTokens > 0) known.push(['Of them cached', formatCount(usage.cachedInputTokens)]);
    known.push(['Tokens out', formatCount(usage.outputTokens)]);
    if (usage.costUsd !== undefined) known.push(['Cost', formatCost(usage.costUsd)]);
  }
  return [...known, ...facts];
}

/** The same in every locale, so that a page depends on its data alone. */
function formatCount(count: number): string {
  return count.toLocaleString('en-US');
}
