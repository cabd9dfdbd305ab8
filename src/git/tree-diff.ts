import { randomBytes } from 'node:crypto';
import { closeSync, existsSync, fsyncSync, openSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import * as z from 'zod';
import { splitNul, type Git } from './run-git.js';

export const DiffSummary = z.object({ files: z.number(), insertions: z.number(), deletions: z.number() });
export type DiffSummary = z.infer<typeof DiffSummary>;

export interface TreeDiff {
  /** Relative to the repository's root. A rename gives both names. */
  paths: string[];
  summary: DiffSummary;
  /** Holds what `git apply` takes, binary files included. That can be too large for memory. */
  patchFile: string;
}

export async function diffTrees(git: Git, before: string, after: string, patchFile: string): Promise<TreeDiff> {
  const summary = { files: 0, insertions: 0, deletions: 0 };
  // One after the other, since each has git load the largest file.
  await writePatch(git, before, after, patchFile);
  if (before === after) return { paths: [], summary, patchFile };

  await writeOnce(git, ['--numstat', '-z', before, after], `${patchFile}.counts`);
  const fields = splitNul(readFileSync(`${patchFile}.counts`, 'utf8'));
  const paths: string[] = [];
  for (let index = 0; index < fields.length; index++) {
    const [, added, removed, path] = /^(\S+)\t(\S+)\t([^]*)$/.exec(fields[index] ?? '') ?? [];
    // A rename has no name here, and its two names as the next fields. A binary file has "-" for its counts.
    paths.push(...(path ? [path] : fields.slice(index + 1, (index += 2) + 1)));
    summary.files++;
    summary.insertions += Number(added) || 0;
    summary.deletions += Number(removed) || 0;
  }
  return { paths, summary, patchFile };
}

/** A `file` that is there already counts as the patch between these trees. */
export async function writePatch(git: Git, before: string, after: string, file: string): Promise<void> {
  if (before === after) closeSync(openSync(file, 'a', 0o600));
  else await writeOnce(git, ['--binary', before, after], file);
}

/** Makes `file` from the output of `git diff-tree`, whole or not at all. */
async function writeOnce(git: Git, args: string[], file: string): Promise<void> {
  if (existsSync(file)) return;
  const draft = `${file}.${randomBytes(6).toString('hex')}`;
  try {
    const descriptor = openSync(draft, 'wx', 0o600);
    try {
      const onStdout = (chunk: Buffer): void => writeFileSync(descriptor, chunk);
      await git(['diff-tree', '-r', '--find-renames', ...args], { onStdout });
      fsyncSync(descriptor);
    } finally {
      closeSync(descriptor);
    }
    renameSync(draft, file);
  } catch (error) {
    rmSync(draft, { force: true });
    // Windows lets no file be replaced that another hub made first, and is reading.
    if (!existsSync(file)) throw error;
  }
}
