import { clip, plural } from '../common/text.js';
import { LEFT_OUT_REASONS } from '../workflows/review/terms.js';
import type { LeftOut } from '../workflows/review/types.js';
import { factList } from './elements.js';
import { markup, type Markup } from './markup.js';
import type { CodeLine, FileDiff } from './parse-diff.js';

/** Browsers slow down on more rows than this. */
const MAX_ROWS = 20_000;
const MAX_LINE_CHARS = 2000;
/** A longer file starts folded. */
const OPEN_ROWS = 300;
const SIGNS = { added: '+', removed: '−', same: '', note: '' } as const;

export function renderDiff(files: readonly FileDiff[], leftOut: readonly LeftOut[] = []): Markup {
  let room = MAX_ROWS;
  const cards = files.map((file) => {
    const shown = file.lines.slice(0, room);
    room -= shown.length;
    return renderFile(file, shown);
  });
  const missing = leftOut.map(({ file, reason }) => [file, `Left out: ${LEFT_OUT_REASONS[reason]}`] as const);
  return markup`${cards}${factList('card rows', missing)}`;
}

function renderFile({ name, lines }: FileDiff, shown: CodeLine[]): Markup {
  const count = (kind: CodeLine['kind']): number => lines.filter((line) => line.kind === kind).length;
  const hidden = lines.length - shown.length;
  if (hidden > 0) shown.push({ kind: 'note', text: `${plural(hidden, 'more line')} not shown` });
  const rows = shown.map((line) => codeRow(line.kind, [line.before, line.after], line.text));
  return markup`<details class="card file"${lines.length <= OPEN_ROWS && markup` open`}>
<summary><code>${name}</code><span><ins>+${count('added')}</ins> <del>−${count('removed')}</del></span></summary>
<table class="code">${rows}</table></details>\n`;
}

export function codeRow(kind: CodeLine['kind'], numbers: (number | undefined)[], text: string, cited = false): Markup {
  const gutter = [...numbers, SIGNS[kind]].map((label) => markup`<th>${label}</th>`);
  return markup`<tr class="${kind}${cited && ' cited'}">${gutter}<td>${clip(text, MAX_LINE_CHARS)}</td></tr>\n`;
}
