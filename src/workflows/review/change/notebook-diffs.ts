import { isUtf8 } from 'node:buffer';
import { SUBMODULE_MODE } from '../../../git/modes.js';
import type { Git } from '../../../git/run-git.js';
import { sidesOf, type ChangedFile, type Side } from './changed-files.js';
import { diffFiles, type FileDiff } from './file-diffs.js';
import { isNotebook, readCells, type CellLine } from './notebook.js';

interface Cells {
  /** The side, with a blob of nothing but `lines` in place of its own. */
  side: Side;
  lines: CellLine[];
}

/** A run of diff lines that follow one another in both versions of the notebook's file. */
interface Hunk {
  lines: string[];
  /** The numbers of its lines in the old file, and in the new one. */
  numbers: [number[], number[]];
  /** The last line before it in each. */
  follows: [number, number];
}

/** Like `diffFiles`, but of a notebook it gives the cells' source alone, at the line numbers of the notebook's file. */
export async function diffFilesAndCells(git: Git, files: readonly ChangedFile[]): Promise<Map<ChangedFile, FileDiff>> {
  const notebooks = new Map<ChangedFile, { before?: Cells; after?: Cells }>();
  for (const file of files.filter(isNotebook)) {
    const [before, after] = [await storeCells(git, file.before), await storeCells(git, file.after)];
    if (sidesOf({ before, after }).length === sidesOf(file).length) notebooks.set(file, { before, after });
  }
  const originals = new Map(
    files.map((file) => {
      const cells = notebooks.get(file);
      return [cells ? { ...file, before: cells.before?.side, after: cells.after?.side } : file, file];
    }),
  );
  const diffs = new Map<ChangedFile, FileDiff>();
  for (const [diffed, diff] of await diffFiles(git, [...originals.keys()])) {
    const file = originals.get(diffed) ?? diffed;
    const cells = notebooks.get(file);
    if (!cells) diffs.set(file, diff);
    else {
      const text = renumber(diff.text, [cells.before?.lines ?? [], cells.after?.lines ?? []]);
      const onlyOutputs = diffed.before?.id === diffed.after?.id && file.before?.id !== file.after?.id;
      diffs.set(file, { ...diff, text, onlyOutputs });
    }
  }
  return diffs;
}

async function storeCells(git: Git, side: Side | undefined): Promise<Cells | undefined> {
  if (!side || side.mode === SUBMODULE_MODE) return undefined;
  const { stdout, stdoutBytes } = await git(['cat-file', 'blob', side.id]);
  const lines = isUtf8(stdoutBytes) ? readCells(stdout) : undefined;
  if (!lines) return undefined;
  const input = lines.map(({ text }) => `${text}\n`).join('');
  const id = (await git(['hash-object', '-w', '--no-filters', '--stdin'], { input })).stdout.trim();
  return { side: { ...side, id }, lines };
}

/** Cuts the hunks wherever the file has something else between two lines, so that a line can be counted from its hunk's start. */
function renumber(diff: string, versions: [CellLine[], CellLine[]]): string {
  const start = diff.indexOf('\n@@') + 1;
  if (start === 0) return diff;
  const hunks: Hunk[] = [];
  let hunk: Hunk | undefined;
  let next: [number, number] = [0, 0];
  for (const line of diff.slice(start, -1).split('\n')) {
    const header = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (header) {
      [hunk, next] = [undefined, [Math.max(Number(header[1]) - 1, 0), Math.max(Number(header[2]) - 1, 0)]];
      continue;
    }
    const sides = ([0, 1] as const).filter((side) => !line.startsWith(side === 0 ? '+' : '-'));
    const numberAt = (side: 0 | 1, offset = 0): number => versions[side][next[side] + offset]?.line ?? 0;
    const isApart = (side: 0 | 1): boolean => (hunk?.numbers[side].at(-1) ?? numberAt(side) - 1) !== numberAt(side) - 1;
    if (!hunk || sides.some(isApart))
      hunks.push((hunk = { lines: [], numbers: [[], []], follows: [numberAt(0, -1), numberAt(1, -1)] }));
    hunk.lines.push(line);
    for (const side of sides) {
      hunk.numbers[side].push(numberAt(side));
      next[side]++;
    }
  }
  const changing = hunks.filter(({ lines }) => lines.some((line) => /^[+-]/.test(line)));
  return diff.slice(0, start) + changing.map(formatHunk).join('');
}

function formatHunk({ lines, numbers, follows }: Hunk): string {
  const range = (side: 0 | 1): string => `${numbers[side][0] ?? follows[side]},${numbers[side].length}`;
  return `@@ -${range(0)} +${range(1)} @@ a notebook cell's source, without its outputs\n${lines.join('\n')}\n`;
}
