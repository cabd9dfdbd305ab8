import type { Git } from '../../../git/run-git.js';

export interface Blob {
  id: string;
  size: number;
}

/** A larger file is neither diffed nor searched for a quote. */
export const MAX_FILE_BYTES = 4_000_000;
/** The most that one step of a review reads from git. */
const MAX_TOTAL_BYTES = 48_000_000;

/** The blobs among `names`, which are object ids or `TREE:PATH` and hold no line break. */
export async function findBlobs(git: Git, names: readonly string[]): Promise<Map<string, Blob>> {
  const { stdout } = await git(['cat-file', '--batch-check', '--buffer'], { input: asLines(names) });
  const blobs = new Map<string, Blob>();
  stdout.split('\n').forEach((line, index) => {
    const [, id, size] = /^([\da-f]+) blob (\d+)$/.exec(line) ?? [];
    if (id) blobs.set(names[index] ?? '', { id, size: Number(size) });
  });
  return blobs;
}

/** Those of `items`, taken in order, whose blobs are small enough to read. */
export function withinReadBudget<Item>(
  items: readonly Item[],
  sizesOf: (item: Item) => number[],
  maxBytesOf: (item: Item) => number = () => MAX_FILE_BYTES,
): Item[] {
  let total = 0;
  return items.filter((item) => {
    const sizes = sizesOf(item);
    const withItem = sizes.reduce((sum, size) => sum + size, total);
    if (withItem > MAX_TOTAL_BYTES || sizes.some((size) => size > maxBytesOf(item))) return false;
    total = withItem;
    return true;
  });
}

/** The text of each blob, by its id. */
export async function readBlobs(git: Git, blobs: readonly Blob[]): Promise<Map<string, string>> {
  const { stdoutBytes } = await git(['cat-file', '--batch', '--buffer'], { input: asLines(blobs.map(({ id }) => id)) });
  let offset = 0;
  return new Map(
    blobs.map(({ id, size }) => {
      const start = stdoutBytes.indexOf('\n', offset) + 1;
      offset = start + size + 1;
      return [id, stdoutBytes.toString('utf8', start, start + size)];
    }),
  );
}

function asLines(names: readonly string[]): string {
  return names.map((name) => `${name}\n`).join('');
}
