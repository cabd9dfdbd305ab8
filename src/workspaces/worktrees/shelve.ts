import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { writePrivateFile } from '../../common/files.js';
import { realStateDir, type Hub } from '../../hub/hub.js';
import { lockDirectory } from '../../policy/write-lock.js';
import { removePath } from '../../process/cleanup.js';
import { newRunId } from '../../records/store.js';
import { Contents } from '../apply/contents.js';
import { Receipt, receiptPaths } from '../apply/receipt.js';
import { recoverJournals } from '../apply/recover.js';
import { rolledBackError, runTransaction } from '../apply/transaction.js';
import { worktreeFiles } from './lifecycle.js';
import { makeReceipt } from './make-receipt.js';
import { locateOrigin, movedRegistration } from './moved-checkout.js';
import { readWorktree, worktreePaths, type Worktree } from './store.js';

/**
 * Removes a worktree and keeps its patch, which can be read, applied and discarded until its record is pruned. It does
 * nothing if the worktree is gone, and throws `write_lock_conflict` while a run works in it. Resolves to warnings.
 */
export async function shelveWorktree(hub: Hub, worktreeId: string): Promise<string[]> {
  const stateDir = realStateDir(hub);
  await recoverJournals(stateDir);
  const unlocks: (() => void)[] = [];
  try {
    // The journal names the receipt's folder, whose lock tells other hubs that the journal is not abandoned.
    for (const { folder } of [worktreePaths(stateDir, worktreeId), receiptPaths(stateDir, worktreeId)])
      unlocks.push(await lockDirectory(stateDir, folder, newRunId()));
    const worktree = readWorktree(stateDir, worktreeId);
    const isKept = existsSync(receiptPaths(stateDir, worktreeId).receipt);
    return worktree && !isKept ? await replaceWithReceipt(hub, worktree) : [];
  } finally {
    for (const unlock of unlocks) unlock();
  }
}

/** An apply's transaction with no steps, so that after a crash either the worktree or the receipt holds the patch. */
async function replaceWithReceipt(hub: Hub, stored: Worktree): Promise<string[]> {
  const stateDir = realStateDir(hub);
  const worktree = await locateOrigin(hub, stored).catch(() => stored);
  const paths = receiptPaths(stateDir, worktree.id);
  const call = { env: hub.env };
  try {
    const { receipt, move, warnings } = await makeReceipt(hub, worktree);
    const shelved = { warnings, executedLater: worktree.executedLater ?? [] };
    const draft = `${paths.receipt}.next`;
    writePrivateFile(draft, JSON.stringify(Receipt.parse({ ...receipt, shelved })), { flush: true });
    const target = { cwd: paths.folder, contents: new Contents(paths.contents, call), call };
    const left = await runTransaction(stateDir, target, {
      version: 1,
      id: randomBytes(6).toString('hex'),
      cwd: paths.folder,
      steps: [],
      emptiedFolders: [],
      move: [{ from: draft, to: paths.receipt }, ...move],
      remove: [...worktreeFiles(stateDir, stored.id), ...movedRegistration(stateDir, stored, worktree.root)],
    });
    return [...warnings, ...left];
  } catch (error) {
    removePath(paths.folder);
    throw rolledBackError(error);
  }
}
