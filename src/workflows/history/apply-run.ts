import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { HubError } from '../../common/errors.js';
import { isInside, realPathOrGiven } from '../../common/paths.js';
import { namesTerm, remedy, type Remedy } from '../../common/remedy.js';
import type { DiffSummary } from '../../git/tree-diff.js';
import { realStateDir, type Hub } from '../../hub/hub.js';
import { authorizeDirectory } from '../../policy/allowlist.js';
import { assertWriteAllowed } from '../../policy/write-gate.js';
import { lockDirectory } from '../../policy/write-lock.js';
import { removePath } from '../../process/cleanup.js';
import { hasPatch, isActive, newRunId } from '../../records/store.js';
import { changeCheckout } from '../../workspaces/apply/change-checkout.js';
import { Contents } from '../../workspaces/apply/contents.js';
import { readReceipt, receiptPaths, type Receipt } from '../../workspaces/apply/receipt.js';
import { lockCheckout, recoverJournals } from '../../workspaces/apply/recover.js';
import { rolledBackError } from '../../workspaces/apply/transaction.js';
import { executedLaterWarnings } from '../../workspaces/executed-later/names.js';
import { executedLaterAmong } from '../../workspaces/executed-later/scan.js';
import { checkoutStamp, checkoutWarnings } from '../../workspaces/worktrees/checkout-note.js';
import { worktreeFiles } from '../../workspaces/worktrees/lifecycle.js';
import { makeReceipt } from '../../workspaces/worktrees/make-receipt.js';
import { locateOrigin, movedRegistration } from '../../workspaces/worktrees/moved-checkout.js';
import { followUpWarnings } from '../../workspaces/worktrees/pending.js';
import { readWorktree, worktreePaths, type Worktree } from '../../workspaces/worktrees/store.js';
import { findRun } from './lookup.js';

export type ApplyAction = 'apply' | 'discard' | 'undo';

export interface ApplyResult {
  ok: true;
  runId: string;
  action: ApplyAction;
  cwd: string;
  changedFiles?: string[];
  /** The changed files in which edits of the user's own were merged with the change. */
  mergedFiles?: string[];
  diffSummary?: DiffSummary;
  warnings: string[];
}

export interface ApplyOptions {
  /** A folder in the checkout that takes the patch, for one that the hub does not find by itself. */
  to?: string;
}

type Changes = Omit<ApplyResult, 'ok' | 'runId' | 'action' | 'cwd'>;

/** A patch lives in its worktree until it is first applied or shelved, and in a receipt from then on. */
type StoredPatch = { worktree: Worktree; receipt?: undefined } | { worktree?: undefined; receipt: Receipt };

/** Applies an isolated run's patch to the user's files, takes it back, or drops it. */
export async function applyRun(
  hub: Hub,
  wanted: string,
  action: ApplyAction,
  { to }: ApplyOptions = {},
): Promise<ApplyResult> {
  const lookup = { anywhere: to !== undefined };
  const { runId, worktreeId, status } = await findRun(hub, wanted, lookup);
  assertWriteAllowed(hub.settings);
  if (worktreeId === undefined) {
    const hint = remedy`Only a write run with ${'worktree'} leaves one.`;
    throw new HubError('invalid_argument', `Run ${runId} has no patch to ${action}.`, hint);
  }
  if (isActive(status))
    throw new HubError('write_lock_conflict', `Run ${runId} has not ended.`, 'Wait for it, or cancel it.');

  const stateDir = realStateDir(hub);
  const { folder } = worktreePaths(stateDir, worktreeId);
  await recoverJournals(stateDir);
  const stored = findPatch(stateDir, worktreeId, runId, action);
  const origin = stored.worktree ?? stored.receipt;
  const { root, cwd, lastRunId } = await locateOrigin(hub, origin, to).catch((error: unknown) => {
    // A discard needs no checkout.
    if (action === 'discard' && to === undefined) return origin;
    throw error;
  });
  const find = (): StoredPatch => {
    const { worktree, receipt } = findPatch(stateDir, worktreeId, runId, action);
    const now = { root, cwd, checkout: origin.checkout && { ...origin.checkout, stamp: checkoutStamp(root) } };
    return worktree ? { worktree: { ...worktree, ...now } } : { receipt: { ...receipt, ...now } };
  };
  const files = [...worktreeFiles(stateDir, worktreeId), ...movedRegistration(stateDir, origin, root)];
  // The last run's process may have died, and its work is saved only once that is noticed.
  const isContinued = await findRun(hub, lastRunId, lookup).then(
    (last) => isActive(last.status),
    () => false,
  );
  const checkout = action === 'discard' ? undefined : authorizeCheckout(hub, root, cwd);

  const unlocks: (() => void)[] = [];
  try {
    if (checkout !== undefined) unlocks.push(await lockCheckout(stateDir, checkout, newRunId()).catch(withApplyHint));
    // The lock of a checkout also covers a state folder inside it.
    if (checkout === undefined || !isInside(checkout, folder)) {
      const lock = lockDirectory(stateDir, folder, newRunId()).catch((error: unknown) => {
        // A discard is how space is freed, and on a full disk nobody else gets the lock either.
        const isFull = error instanceof HubError && error.code === 'storage_failed';
        return action === 'discard' && isFull && !isContinued ? () => undefined : withApplyHint(error);
      });
      unlocks.push(await lock);
    }
    const notes = [
      ...followUpWarnings(runId, lastRunId),
      ...(root === origin.root ? [] : [`The patch began in ${origin.root}, and now belongs to ${root}.`]),
      ...(action === 'apply' ? await checkoutWarnings(hub, { ...origin, root }) : []),
    ];
    const { warnings, ...changes } =
      checkout === undefined ? discard(stateDir, find(), files) : await change(hub, checkout, find(), files);
    return { ok: true, runId, action, cwd, ...changes, warnings: [...notes, ...warnings] };
  } finally {
    for (const unlock of unlocks) unlock();
  }
}

function withApplyHint(error: unknown): never {
  if (!(error instanceof HubError) || !namesTerm(error.remedy)) throw error;
  throw new HubError('write_lock_conflict', error.message, 'Try again when that run or apply has ended.');
}

function findPatch(stateDir: string, id: string, runId: string, action: ApplyAction): StoredPatch {
  const refuse = (state: string, hint: string | Remedy): HubError =>
    new HubError('invalid_argument', `The patch of run ${runId} ${state}.`, hint);
  const receipt = readReceipt(stateDir, id);
  if (receipt?.isApplied) {
    if (action === 'undo') return { receipt };
    throw refuse('was already applied', remedy`To take it back, use ${'undo'}.`);
  }
  const worktree = readWorktree(stateDir, id);
  const stored = receipt ? { receipt } : worktree && { worktree };
  if (!stored && id === runId && !hasPatch(stateDir, runId)) throw refuse('is empty', 'There is nothing to do.');
  if (!stored) {
    const state =
      action === 'undo' ? 'was discarded, or applied by a hub without undo' : 'was already applied or discarded';
    throw refuse(state, remedy`${'showDiff'} still shows it.`);
  }
  if (action === 'undo') throw refuse('is not applied, so there is nothing to undo', 'Apply it, or discard it.');
  return stored;
}

/** The repository may be reached through a link by now, but nothing inside it may have become one. */
function authorizeCheckout({ settings }: Hub, root: string, cwd: string): string {
  const real = authorizeDirectory(settings.allowedRoots, cwd);
  if (real === join(realPathOrGiven(root), relative(root, cwd))) return real;
  throw new HubError('patch_conflict', `${cwd} now lies behind a symlink, which leads to ${real}.`);
}

function discard(stateDir: string, { worktree, receipt }: StoredPatch, ofWorktree: string[]): Changes {
  const { id } = worktree ?? receipt;
  ofWorktree.forEach(removePath);
  removePath(receiptPaths(stateDir, id).folder);
  return { warnings: [] };
}

async function change(hub: Hub, cwd: string, stored: StoredPatch, ofWorktree: string[]): Promise<Changes> {
  const stateDir = realStateDir(hub);
  const { id } = stored.worktree ?? stored.receipt;
  const paths = receiptPaths(stateDir, id);
  const call = { env: hub.env };
  try {
    const { receipt, move, warnings } = stored.worktree
      ? await makeReceipt(hub, stored.worktree).catch((error: unknown) => Promise.reject(rolledBackError(error)))
      : { receipt: stored.receipt, move: [], warnings: stored.receipt.shelved?.warnings ?? [] };
    const contents = new Contents(paths.contents, call);
    const made = await changeCheckout({
      stateDir,
      cwd,
      contents,
      call,
      receipt,
      move,
      remove: ofWorktree,
    });

    const { files, insertions, deletions } = receipt.summary;
    const executedLater = (stored.worktree ?? receipt.shelved)?.executedLater;
    return {
      changedFiles: made.changedFiles,
      mergedFiles: made.mergedFiles,
      diffSummary: receipt.isApplied ? { files, insertions: deletions, deletions: insertions } : receipt.summary,
      warnings: [
        ...warnings,
        ...made.warnings,
        ...(receipt.isApplied ? [] : await warnOfExecutedLater(hub, cwd, made.changedFiles, executedLater)),
      ],
    };
  } catch (error) {
    if (!existsSync(paths.receipt)) removePath(paths.folder);
    throw error;
  }
}

async function warnOfExecutedLater(hub: Hub, cwd: string, changed: string[], byRun: string[] = []): Promise<string[]> {
  const applied = await executedLaterAmong(changed, { cwd, stateDir: realStateDir(hub) }, hub);
  const left = byRun.filter((path) => !changed.includes(path));
  return [
    ...executedLaterWarnings(applied),
    ...(left.length > 0
      ? [`Not applied, but changed by the run and able to run outside the sandbox: ${left.join(', ')}.`]
      : []),
  ];
}
