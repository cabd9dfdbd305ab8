import { formatDuration } from '../common/format.js';
import { plural } from '../common/text.js';
import { agentColour } from './elements.js';
import { markup, type Markup } from './markup.js';
import type { Column, Step } from './page.js';

/** Of a longer run, the page shows the first and the last steps. */
const MAX_STEPS = 400;

/** One lane per agent on a shared scale, then each agent's steps. */
export function renderTimeline(columns: readonly Column[]): Markup {
  const totalMs = Math.max(1, ...columns.map(lengthOf));
  const share = (ms: number): string => `${((100 * ms) / totalMs).toFixed(2)}%`;
  const lanes = columns.map((column, index) => {
    const marks = firstAndLast(column.steps)
      .flat()
      .map(
        ({ kind, atMs, text }) => markup`<i class="${kind}" style="left:${share(atMs)}" title="${kind} ${text}"></i>`,
      );
    return markup`<div class="lane ${agentColour(index)}"><span class="name">${column.name}</span>
<div class="track"><b style="width:${share(lengthOf(column))}"></b>${marks}</div>
<span class="quiet">${formatDuration(lengthOf(column))}</span></div>\n`;
  });
  return markup`<div class="card lanes" aria-hidden="true">${lanes}</div>
<div class="columns">${columns.map(renderSteps)}</div>`;
}

function lengthOf({ durationMs = 0, steps }: Column): number {
  return Math.max(durationMs, steps?.at(-1)?.atMs ?? 0);
}

function firstAndLast(steps: Step[] = []): [first: Step[], last: Step[]] {
  return steps.length > MAX_STEPS ? [steps.slice(0, MAX_STEPS / 2), steps.slice(-MAX_STEPS / 2)] : [steps, []];
}

function renderSteps({ name, steps = [] }: Column, index: number): Markup {
  const [first, last] = firstAndLast(steps);
  const gap = last.length > 0 && markup`<li class="quiet">${plural(steps.length - MAX_STEPS, 'step')} not shown</li>`;
  return markup`<details class="card ${agentColour(index)}" open>
<summary><span class="name">${name}</span><span class="quiet">${plural(steps.length, 'step')}</span></summary>
<ol class="steps">${first.map(renderStep)}${gap}${last.map(renderStep)}</ol></details>\n`;
}

function renderStep({ atMs, kind, text, detail }: Step): Markup {
  const body = detail
    ? markup`<details><summary>${text}</summary><pre>${detail}</pre></details>`
    : markup`<span>${text}</span>`;
  return markup`<li class="${kind}"><time>${formatDuration(atMs)}</time><b>${kind}</b>${body}</li>\n`;
}
