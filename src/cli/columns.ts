import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';

const GUTTER = ' │ ';
const MIN_COLUMN_WIDTH = 38;
const CELL_GAP = 2;
const MIN_WRAPPED_WIDTH = 20;

/** Blocks of text as columns if they fit into `width`, and otherwise one below the other. Colours are kept. */
export function sideBySide(blocks: readonly string[], width: number): string {
  const columnWidth = blockWidth(blocks.length, width);
  if (columnWidth === width) return blocks.join('\n\n');

  const columns = blocks.map((block) => wrapLines(block.replaceAll('\t', '    '), columnWidth));
  const height = Math.max(...columns.map((lines) => lines.length));
  const row = (index: number): string => columns.map((lines) => pad(lines[index] ?? '', columnWidth)).join(GUTTER);
  return Array.from({ length: height }, (_, index) => row(index).trimEnd()).join('\n');
}

/** The width that `sideBySide` gives each of `count` blocks. */
export function blockWidth(count: number, width: number): number {
  const columnWidth = Math.floor((width - GUTTER.length * (count - 1)) / count);
  return count < 2 || columnWidth < MIN_COLUMN_WIDTH ? width : columnWidth;
}

/** Rows whose cells line up. The last column wraps within `width`, if that leaves it room to be read. */
export function table(rows: readonly (readonly string[])[], width = Infinity): string {
  const widths = (rows[0] ?? [])
    .slice(0, -1)
    .map((_, column) => Math.max(...rows.map((row) => stringWidth(row[column] ?? ''))) + CELL_GAP);
  const indent = widths.reduce((sum, each) => sum + each, 0);
  const room = width - indent < MIN_WRAPPED_WIDTH ? Infinity : width - indent;
  const line = (row: readonly string[]): string => {
    const lead = widths.map((each, column) => pad(row[column] ?? '', each)).join('');
    return (lead + wrapLines(row[widths.length] ?? '', room).join(`\n${' '.repeat(indent)}`)).trimEnd();
  };
  return rows.map(line).join('\n');
}

/** Keeps a line's own indentation, and drops the space at which it was broken. */
export function wrapLines(text: string, width: number): string[] {
  return text.split('\n').flatMap((line) => {
    const kept = (/^ */.exec(line)?.[0] ?? '').slice(0, width / 2);
    return wrapAnsi(line, width - kept.length, { hard: true })
      .split('\n')
      .map((row) => kept + row);
  });
}

/** Cuts one line to `width` columns, with a mark. Colours are kept. */
export function fit(line: string, width: number): string {
  if (stringWidth(line) <= width) return line;
  return `${wrapAnsi(line, Math.max(width - 1, 1), { hard: true, wordWrap: false, trim: false }).split('\n')[0] ?? ''}…`;
}

function pad(text: string, width: number): string {
  return text + ' '.repeat(Math.max(width - stringWidth(text), 0));
}
