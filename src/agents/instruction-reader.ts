import { statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { readText } from '../common/files.js';
import { expandHome, realPath } from '../common/paths.js';

const MAX_FILE_BYTES = 256 * 1024;
const MAX_TOTAL_BYTES = 1024 * 1024;
const MAX_FILES = 100;
const MAX_DEPTH = 5;

/** Whether a file may be given to the model, by its real path. */
export type ReadTest = (realPath: string) => boolean;

/** A file of instructions under a heading, or nothing if it is missing, not allowed, too large or already read. */
export type InstructionReader = (file: string, mayRead: ReadTest) => string[];

/** How a CLI reads a file of instructions. */
export interface InstructionSyntax {
  /** Matches an import, or text in which nothing is imported. The group `path` is what an import names. */
  imports?: RegExp;
  /** What the CLI makes of a file's text before it looks for imports. */
  clean?: (text: string) => string;
}

/** Makes the reader for one run, whose files share the limits. Imports are replaced by their text. */
export function createInstructionReader({
  imports,
  clean = (text) => text,
}: InstructionSyntax = {}): InstructionReader {
  const seen = new Set<string>();
  let bytesLeft = MAX_TOTAL_BYTES;

  function read(path: string, mayRead: ReadTest, depth: number): string | undefined {
    const real = realPath(path);
    if (real === undefined || seen.has(real) || seen.size >= MAX_FILES || !mayRead(real)) return undefined;
    const stats = statSync(real);
    if (!stats.isFile() || stats.size > Math.min(MAX_FILE_BYTES, bytesLeft)) return undefined;
    seen.add(real);
    bytesLeft -= stats.size;
    const text = clean(readText(real) ?? '');
    if (!imports || depth >= MAX_DEPTH) return text;
    return text.replace(imports, (whole, ...rest: unknown[]) => {
      const named = (rest.at(-1) as { path?: string }).path?.replaceAll('\\ ', ' ');
      if (named === undefined) return whole;
      return read(resolve(dirname(path), expandHome(named)), mayRead, depth + 1) ?? whole;
    });
  }

  return (file, mayRead) => {
    const text = read(file, mayRead, 0)?.trim();
    return text ? [`--- Instructions from ${file} ---\n${text}`] : [];
  };
}
