import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';

const GUTTER = ' │ ';
const MIN_COLUMN_WIDTH = 38;

/** Blocks of text as columns if they fit into `width`, and otherwise one below the other. Colours are kept. */
export function sideBySide(blocks: readonly string[], width: number): string {
  const columnWidth = Math.floor((width - GUTTER.length * (blocks.length - 1)) / blocks.length);
  if (blocks.length < 2 || columnWidth < MIN_COLUMN_WIDTH) return blocks.join('\n\n');

  const columns = blocks.map((block) => wrapLines(block.replaceAll('\t', '    '), columnWidth));
  const height = Math.max(...columns.map((lines) => lines.length));
  const row = (index: number): string => columns.map((lines) => pad(lines[index] ?? '', columnWidth)).join(GUTTER);
  return Array.from({ length: height }, (_, index) => row(index).trimEnd()).join('\n');
}

/** Rows whose cells line up. */
export function table(rows: readonly (readonly string[])[]): string {
  const widths = (rows[0] ?? []).map((_, column) => Math.max(...rows.map((row) => stringWidth(row[column] ?? ''))));
  return rows
    .map((row) =>
      row
        .map((cell, column) => pad(cell, widths[column] ?? 0))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}

export function wrapLines(text: string, width: number): string[] {
  return wrapAnsi(text, width, { hard: true, trim: false }).split('\n');
}

function pad(text: string, width: number): string {
  return text + ' '.repeat(Math.max(width - stringWidth(text), 0));
}
