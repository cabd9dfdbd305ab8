import { markup, type Content, type Markup } from './markup.js';
import type { Column, Fact, Patch } from './page.js';
import { patchAdvice, patchCommand } from './patch-advice.js';

export type Tone = 'good' | 'bad' | 'warn' | 'plain';

/** How many colours the style sheet has for agents. */
const AGENT_COLOURS = 4;

export function section(title: string, body: Content, aside?: string): Markup {
  return markup`<section><h2>${title}${aside && markup` <small>${aside}</small>`}</h2>\n${body}</section>\n`;
}

export function badge(tone: Tone, text: string): Markup {
  return markup`<span class="badge ${tone}">${text.replaceAll('_', ' ')}</span>`;
}

export function factList(style: 'facts' | 'figures' | 'card rows', facts: readonly Fact[] = []): Content {
  const items = facts.map(([label, value]) => markup`<div><dt>${label}</dt><dd>${value}</dd></div>`);
  return items.length > 0 && markup`<dl class="${style}">${items}</dl>`;
}

export function alerts({ errors = [], warnings = [] }: { errors?: string[]; warnings?: string[] }): Content {
  return [
    errors.map((text) => markup`<p class="alert bad">${text}</p>`),
    warnings.map((text) => markup`<p class="alert warn">${text}</p>`),
  ];
}

export function patchNote({ runId, state }: Patch, { isProof = false } = {}): Markup {
  return markup`<p class="alert plain">${patchAdvice(state, { isProof })} <code>${patchCommand(state, runId)}</code></p>`;
}

/** An agent keeps the colour of its column everywhere on the page. */
export function agentColour(columnIndex: number): string {
  return `agent-${columnIndex % AGENT_COLOURS}`;
}

export function agentName(name: string, columns: readonly Column[]): Markup {
  const index = columns.findIndex((column) => column.name === name);
  return markup`<span class="name ${agentColour(index)}">${name}</span>`;
}
