import type { Git } from './run-git.js';

export interface Blob {
  id: string;
  size: number;
}

const SHA1_DIGITS = 40;

/** The hash that made an object's id, by the name that both git and Node have for it. */
export function objectFormatOf(id: string): 'sha1' | 'sha256' {
  return id.length === SHA1_DIGITS ? 'sha1' : 'sha256';
}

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

/** The bytes of each blob, by its id. All of them are in memory at once. */
export async function readBlobBytes(git: Git, blobs: readonly Blob[]): Promise<Map<string, Buffer>> {
  const { stdoutBytes } = await git(['cat-file', '--batch', '--buffer'], { input: asLines(blobs.map(({ id }) => id)) });
  let offset = 0;
  return new Map(
    blobs.map(({ id, size }) => {
      const start = stdoutBytes.indexOf('\n', offset) + 1;
      offset = start + size + 1;
      return [id, stdoutBytes.subarray(start, start + size)];
    }),
  );
}

/** The text of each blob, by its id. */
export async function readBlobs(git: Git, blobs: readonly Blob[]): Promise<Map<string, string>> {
  return new Map([...(await readBlobBytes(git, blobs))].map(([id, bytes]) => [id, bytes.toString()]));
}

function asLines(names: readonly string[]): string {
  return names.map((name) => `${name}\n`).join('');
}
