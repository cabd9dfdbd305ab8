import { join } from 'node:path';
import * as z from 'zod';
import { readJson, writePrivateFile } from '../../common/files.js';
import { DiffSummary } from '../../git/tree-diff.js';
import { CopyOrigin, copyPaths, ObjectId, type CopyPaths, type PrivateCopy } from '../copies/copy.js';
import { CheckoutNote } from './checkout-note.js';

/** The private copy that a run edits, until its patch is applied or discarded. */
const Worktree = CopyOrigin.extend({
  version: z.literal(1),
  /** The id of the run that made it. */
  id: z.string(),
  lastRunId: z.string(),
  checkout: CheckoutNote.optional(),
  /** The tree that the last run left, in the copy's `gitDir`. */
  tip: ObjectId.optional(),
  /** Files that its runs changed and that can run outside the sandbox, relative to `cwd`. */
  executedLater: z.array(z.string()).optional(),
  /** The run that left `tip`, and what the patch in its record holds. */
  saved: z.object({ runId: z.string(), paths: z.array(z.string()), summary: DiffSummary }).optional(),
});
export type Worktree = z.infer<typeof Worktree>;

export interface WorktreePaths extends CopyPaths {
  description: string;
}

export function worktreePaths(stateDir: string, id: string): WorktreePaths {
  const paths = copyPaths(stateDir, 'worktrees', id);
  return { ...paths, description: join(paths.folder, 'worktree.json') };
}

/** The worktree as a private copy, which can be diffed, copied again and run in. */
export function copyOf(stateDir: string, { id, root, cwd, base, head, included }: Worktree): PrivateCopy {
  return { ...copyPaths(stateDir, 'worktrees', id), root, cwd, base, head, included };
}

/** Undefined if the description is missing, damaged or of a later version. */
export function readWorktree(stateDir: string, id: string): Worktree | undefined {
  return Worktree.safeParse(readJson(worktreePaths(stateDir, id).description)).data;
}

/** Stores the fields of a `Worktree`, and no others. */
export function saveWorktree(stateDir: string, worktree: Worktree): void {
  writePrivateFile(worktreePaths(stateDir, worktree.id).description, JSON.stringify(Worktree.parse(worktree)));
}
