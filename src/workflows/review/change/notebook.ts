import * as z from 'zod';
import { MAX_FILE_BYTES } from './read-budget.js';

/** A line of a cell's source, or the heading of a cell, with the line of the notebook's file that holds it. */
export interface CellLine {
  text: string;
  line: number;
}

/** Most of a large notebook is plots, which are not shown. */
const MAX_NOTEBOOK_BYTES = 16_000_000;
/** A longer line outside the cells' source is an image, or other data that nobody quotes. */
const MAX_OUTPUT_LINE_CHARS = 2000;
const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],\n]/g;

const Notebook = z.object({ cells: z.array(z.object({ cell_type: z.string().regex(/^\w+$/) })) });

export function isNotebook({ name }: { name: string }): boolean {
  return name.toLowerCase().endsWith('.ipynb');
}

export function maxBytesOf(file: { name: string }): number {
  return isNotebook(file) ? MAX_NOTEBOOK_BYTES : MAX_FILE_BYTES;
}

/** The source of all cells, in order. Undefined if `text` is no Jupyter notebook, as in a merge with conflicts. */
export function readCells(text: string): CellLine[] | undefined {
  try {
    const types = Notebook.parse(JSON.parse(text)).cells.map((cell) => cell.cell_type);
    return locateSource(text, types);
  } catch {
    return undefined;
  }
}

/** The notebook's file, with each line of source as reviewers see it in the diff. Every line keeps its number. */
export function withPlainSource(text: string): string {
  const cells = readCells(text);
  if (!cells) return text;
  const source = new Map<number, string>();
  for (const each of cells)
    source.set(each.line, source.has(each.line) ? `${source.get(each.line) ?? ''} ${each.text}` : each.text);
  return text
    .split('\n')
    .map((line, index) => source.get(index + 1) ?? (line.length > MAX_OUTPUT_LINE_CHARS ? '' : line))
    .join('\n');
}

/** `JSON.parse` tells no positions, so the valid JSON in `text` is walked once more. */
function locateSource(text: string, types: string[]): CellLine[] {
  const found: CellLine[] = [];
  // The keys, in their quotes, and the indexes that lead to the present value. A key is empty until it is read.
  const path: (string | number)[] = [];
  let line = 1;
  for (const [token] of text.matchAll(JSON_TOKEN)) {
    const last = path.at(-1);
    if (token === '\n') line++;
    else if (token === '{' || token === '[') path.push(token === '{' ? '' : 0);
    else if (token === '}' || token === ']') path.pop();
    else if (token === ',') path[path.length - 1] = typeof last === 'number' ? last + 1 : '';
    else {
      if (last === '') path[path.length - 1] = token;
      if (path[0] !== '"cells"' || path[2] !== '"source"') continue;
      const lines =
        last === ''
          ? [`# %% [${types[Number(path[1])] ?? ''}]`]
          : String(JSON.parse(token))
              .replace(/\r?\n$/, '')
              .split(/\r?\n/);
      for (const each of lines) found.push({ text: each, line });
    }
  }
  return found;
}
