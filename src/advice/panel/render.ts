import { cutMiddle, fairShare } from '../../common/cut.js';
import { formatCost, totalTokens } from '../../common/format.js';
import { oneLine, plural } from '../../common/text.js';
import { sumUsage } from '../../common/usage.js';
import type { Hub } from '../../hub/hub.js';
import type { Redact } from '../../policy/redact.js';
import type { Answer } from '../../providers/types.js';
import { cutNotice, keepAnswer } from '../keep-answer.js';
import type { Disagreement } from './disagreement.js';
import type { Opinion } from './opinion.js';
import type { Synthesis } from './synthesis.js';

const QUESTION_CHARS = 500;

export interface PanelResult {
  prompt: string;
  opinions: Opinion[];
  warnings: string[];
  disagreement?: Disagreement;
  embeddingFailure?: string;
  synthesis?: Synthesis;
}

/** Markdown, with the positions first. Each answer is cut to `share` characters. */
export function renderPanel(result: PanelResult, redact: Redact, share = Infinity): string {
  const { prompt, opinions, disagreement, embeddingFailure, synthesis, warnings } = result;
  // Each answer was redacted alone. A second pass over the page would read one answer as the context of the next.
  const body = (answer: Answer): (string | { answer: string })[] => [
    answer.error
      ? `> error: ${oneLine(answer.error.message, 1000)} (${answer.error.code})\n> ${answer.error.hint}`
      : '',
    { answer: cutMiddle(answer.text, share) },
    ...[answer.incomplete ?? [], answer.warnings].flat().map(warning),
  ];
  const parts = [
    `# Second opinion — ${plural(opinions.length, 'model')}`,
    `**Question:** ${oneLine(prompt, QUESTION_CHARS)}`,
    positions(opinions),
    ...opinions.flatMap((opinion) => [heading(opinion), ...body(opinion)]),
    disagreement ? score(disagreement) : '',
    ...(synthesis
      ? ['## 🔎 Synthesis', `_By ${synthesis.writer}, which saw no names: ${synthesis.legend}._`, ...body(synthesis)]
      : []),
    ...[embeddingFailure ? `There is no embedding score: ${embeddingFailure}` : [], warnings].flat().map(warning),
    `---\n${footer(result)}`,
  ];
  return parts
    .map((part) => (typeof part === 'string' ? redact(part) : part.answer))
    .filter(Boolean)
    .join('\n\n');
}

/** Within AGENT_MAX_RESULT_CHARS: the longest answers give way evenly, and the whole is saved. */
export function renderWithin(hub: Hub, result: PanelResult): string {
  const { maxResultChars } = hub.settings;
  const whole = renderPanel(result, hub.redact);
  const file = whole.length > maxResultChars && keepAnswer(hub, whole);
  if (!file) return whole;
  const notice = `\n\n${warning(cutNotice(file))}`;
  const texts = [...result.opinions, result.synthesis].map((answer) => answer?.text ?? '');
  const room = maxResultChars - notice.length;
  const share = fairShare(texts, room - (whole.length - texts.join('').length));
  return cutMiddle(renderPanel(result, hub.redact, share), room) + notice;
}

function positions(opinions: Opinion[]): string {
  const rows = opinions.map(({ member, position, error, usage }) => {
    const stance = error ? `_failed: ${error.code}_` : (position ?? '_none stated_');
    const cells = [member.label, stance, usage ? String(totalTokens(usage)) : 'unknown', formatCost(usage?.costUsd)];
    return `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  });
  return ['| Member | Position | Tokens | Cost |', '|---|---|---|---|', ...rows].join('\n');
}

function heading({ member, error, durationMs, usage }: Opinion): string {
  if (error) return `## ${member.label} — FAILED`;
  return `## ${member.label} (${durationMs}ms${usage ? `, ${totalTokens(usage)} tok` : ''})`;
}

function score({ max, mean, farthest, flagged }: Disagreement): string {
  const labels = [
    [0.15, 'strong consensus'],
    [0.35, 'broad agreement'],
    [0.5, 'notable disagreement'],
  ] as const;
  const label = labels.find(([limit]) => max < limit)?.[1] ?? 'strong disagreement';
  return [
    `## ⚖ Disagreement: ${label}${flagged ? ' — flagged' : ''}`,
    `Max cosine distance ${max.toFixed(3)} (${farthest.join(' vs ')}), mean ${mean.toFixed(3)}.`,
    'This compares wording. A claim and its opposite can score as alike, so go by the positions.',
  ].join('\n\n');
}

function footer({ opinions, synthesis, disagreement }: PanelResult): string {
  const calls = [...opinions, ...(synthesis ? [synthesis] : [])].filter(({ error, usage }) => !error || usage);
  const usages = [...calls, ...(disagreement ? [disagreement] : [])].map(({ usage }) => usage);
  const total = sumUsage(usages.flatMap((usage) => usage ?? []));
  const unpriced = usages.filter((usage) => usage?.costUsd === undefined).length;
  const partial =
    total.costUsd !== undefined && unpriced > 0 ? `, plus ${plural(unpriced, 'call')} of unknown cost` : '';
  const extras = Object.entries({ synthesis, embeddings: disagreement }).flatMap(([name, part]) =>
    part?.usage ? [`${name} ${totalTokens(part.usage)}`] : [],
  );
  const included = extras.length > 0 ? ` (with ${extras.join(', ')})` : '';
  const failed = opinions.filter(({ error }) => error).length;
  return `Total: ${totalTokens(total)} tokens${included}. Cost: ${formatCost(total.costUsd)}${partial}. ${failed} of ${opinions.length} failed.`;
}

function warning(text: string): string {
  return `> warning: ${oneLine(text, 1200)}`;
}
