import { join } from 'node:path';
import * as z from 'zod';
import { readJson } from '../../common/files.js';
import { DiffSummary } from '../../git/tree-diff.js';
import { ObjectId } from '../copies/copy.js';
import { Edit } from '../edits.js';
import { CheckoutNote } from '../worktrees/checkout-note.js';

/** What is kept of a patch after its worktree is gone: enough to undo it, and to apply it again. */
export const Receipt = z.object({
  version: z.literal(1),
  /** The id of the worktree. */
  id: z.string(),
  lastRunId: z.string(),
  root: z.string(),
  cwd: z.string(),
  head: ObjectId.optional(),
  checkout: CheckoutNote.optional(),
  isApplied: z.boolean(),
  /** The patch was set aside and never applied. This holds what its first apply must still warn of. */
  shelved: z.object({ warnings: z.array(z.string()), executedLater: z.array(z.string()) }).optional(),
  /** From the starting state to the agent's result. Paths are relative to `cwd`. */
  patch: z.array(Edit),
  summary: DiffSummary,
  /** What the last apply did to the user's files and folders. */
  made: z.array(Edit),
  createdFolders: z.array(z.string()),
  folderPermissions: z.array(z.tuple([z.string(), z.number()])),
});
export type Receipt = z.infer<typeof Receipt>;

export function receiptPaths(
  stateDir: string,
  id: string,
): Record<'folder' | 'receipt' | 'diff' | 'contents' | 'ignored', string> {
  const folder = join(stateDir, 'applied', id);
  return {
    folder,
    receipt: join(folder, 'receipt.json'),
    diff: join(folder, 'patch.diff'),
    contents: join(folder, 'contents'),
    ignored: join(folder, 'ignored'),
  };
}

export function readReceipt(stateDir: string, id: string): Receipt | undefined {
  return Receipt.safeParse(readJson(receiptPaths(stateDir, id).receipt)).data;
}
