import * as z from 'zod';
import { splitNul, type Git } from './run-git.js';

export const DiffSummary = z.object({ files: z.number(), insertions: z.number(), deletions: z.number() });
export type DiffSummary = z.infer<typeof DiffSummary>;

export interface TreeDiff {
  /** Relative to the repository's root. A rename gives both names. */
  paths: string[];
  summary: DiffSummary;
  /** What `git apply` takes, binary files included. */
  patch: Buffer;
}

export async function diffTrees(git: Git, before: string, after: string): Promise<TreeDiff> {
  const summary = { files: 0, insertions: 0, deletions: 0 };
  if (before === after) return { paths: [], summary, patch: Buffer.alloc(0) };

  const [counts, patch] = await Promise.all([
    git(['diff-tree', '-r', '--find-renames', '--numstat', '-z', before, after]),
    git(['diff-tree', '-r', '--find-renames', '--binary', before, after]),
  ]);
  const fields = splitNul(counts.stdout);
  const paths: string[] = [];
  for (let index = 0; index < fields.length; index++) {
    const [, added, removed, path] = /^(\S+)\t(\S+)\t([^]*)$/.exec(fields[index] ?? '') ?? [];
    // A rename has no name here, and its two names as the next fields. A binary file has "-" for its counts.
    paths.push(...(path ? [path] : fields.slice(index + 1, (index += 2) + 1)));
    summary.files++;
    summary.insertions += Number(added) || 0;
    summary.deletions += Number(removed) || 0;
  }
  return { paths, summary, patch: patch.stdoutBytes };
}
