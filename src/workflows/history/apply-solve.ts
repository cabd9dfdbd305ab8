import { HubError, messageOf } from '../../common/errors.js';
import { remedy } from '../../common/remedy.js';
import type { Hub } from '../../hub/hub.js';
import { assertWriteAllowed } from '../../policy/write-gate.js';
import { isActive, readRecord, writingRuns } from '../../records/store.js';
import type { RunRecord } from '../../records/types.js';
import { readReceipt } from '../../workspaces/apply/receipt.js';
import { shelveWorktree } from '../../workspaces/worktrees/shelve.js';
import { readWorktree } from '../../workspaces/worktrees/store.js';
import { recommendedRunId } from '../solve/recommended.js';
import { applyRun, type ApplyAction, type ApplyOptions, type ApplyResult } from './apply-run.js';
import { findRun } from './lookup.js';
import { outcomeOf } from './recover.js';

export interface AppliedPatch extends ApplyResult {
  /** For a solve: whose patch it was. */
  candidate?: { member: string; runId: string };
}

/** A candidate whose patch is still stored. */
interface StoredCandidate {
  member: string;
  runId: string;
  worktreeId: string;
  isApplied: boolean;
}

/** Like `applyRun`, and it also takes a solve, which stands for the patch that it recommends. */
export async function applyRunOrSolve(
  hub: Hub,
  wanted: string,
  action: ApplyAction,
  options: ApplyOptions = {},
): Promise<AppliedPatch> {
  const record = await findRun(hub, wanted, { anywhere: options.to !== undefined });
  const { runId, kind, status } = record;
  if (kind === 'review' && record.mode === 'workspace_write' && !isActive(status))
    return actOnProofs(hub, record, action, options);
  if (kind !== 'solve') return applyRun(hub, runId, action, options);
  assertWriteAllowed(hub.settings);
  if (isActive(status))
    throw new HubError('write_lock_conflict', `Solve ${runId} has not ended.`, 'Wait for it, or cancel it.');

  const outcome = await outcomeOf(hub, record);
  const candidates = outcome.kind === 'solve' ? outcome.candidates : [];
  const stored = candidates.flatMap((candidate) => storedCandidate(hub, candidate) ?? []);
  if (action === 'discard') return discardAll(hub, record, stored, options);

  const applied = stored.find(({ isApplied }) => isApplied);
  if (action === 'apply' && applied) {
    const hint = remedy`To take it back, use ${'undo'}.`;
    throw new HubError('invalid_argument', `The patch of ${applied.member} from this solve is already applied.`, hint);
  }
  const chosen = applied ?? candidates.find((candidate) => candidate.runId === recommendedRunId(outcome));
  if (!chosen)
    throw nothingChosen(
      runId,
      action,
      candidates.filter(({ changedFiles }) => changedFiles.length > 0),
    );
  const result = await applyRun(hub, chosen.runId, action, options);
  const others = action === 'apply' ? stored.filter((other) => other.runId !== chosen.runId) : [];
  const warnings = [...result.warnings, ...(await removeCopies(hub, others))];
  return { ...result, runId, candidate: { member: chosen.member, runId: chosen.runId }, warnings };
}

/** A review can hold several proofs, of which the user picks. Its own id only drops them all. */
async function actOnProofs(
  hub: Hub,
  record: RunRecord,
  action: ApplyAction,
  options: ApplyOptions,
): Promise<ApplyResult> {
  const runs = writingRuns(hub.settings.stateDir, record);
  const stored = runs.flatMap(
    ({ runId, label = '' }) => storedCandidate(hub, { runId, member: hub.redact(label) }) ?? [],
  );
  if (action === 'discard') return discardAll(hub, record, stored, options);
  const ids = stored.map(({ runId, member }) => `${runId}, by ${member}`).join('; ');
  const hint = ids
    ? `Name a prover's patch by its own id: ${ids}. The review says which of them proved something.`
    : 'No prover left a patch.';
  throw new HubError('invalid_argument', `Review ${record.runId} has no patch of its own to ${action}.`, hint);
}

function storedCandidate(
  { settings: { stateDir } }: Hub,
  { member, runId }: Pick<StoredCandidate, 'member' | 'runId'>,
): StoredCandidate | undefined {
  const worktreeId = readRecord(stateDir, runId)?.worktreeId;
  if (worktreeId === undefined) return undefined;
  const receipt = readReceipt(stateDir, worktreeId);
  const isStored = receipt !== undefined || readWorktree(stateDir, worktreeId) !== undefined;
  return isStored ? { member, runId, worktreeId, isApplied: receipt?.isApplied ?? false } : undefined;
}

function nothingChosen(runId: string, action: ApplyAction, patches: { member: string; runId: string }[]): HubError {
  if (action === 'undo')
    return new HubError('invalid_argument', `No patch of solve ${runId} is applied.`, 'There is nothing to undo.');
  const ids = patches.map((patch) => `${patch.runId} (${patch.member})`).join(', ');
  const hint = ids ? `Read the diffs, and apply one by its own id: ${ids}.` : 'No agent left a patch.';
  return new HubError('invalid_argument', `Solve ${runId} recommends no patch.`, hint);
}

/** The winner is applied by now, so a copy that stays is only a warning. */
async function removeCopies(hub: Hub, losers: StoredCandidate[]): Promise<string[]> {
  const warnings: string[] = [];
  for (const { member, worktreeId } of losers) {
    await shelveWorktree(hub, worktreeId).catch((error: unknown) =>
      warnings.push(`The copy of ${member} was not removed: ${messageOf(error)}`),
    );
  }
  return warnings;
}

async function discardAll(
  hub: Hub,
  { runId, cwd = '' }: RunRecord,
  stored: StoredCandidate[],
  options: ApplyOptions,
): Promise<ApplyResult> {
  const waiting = stored.filter(({ isApplied }) => !isApplied);
  if (waiting.length === 0)
    throw new HubError('invalid_argument', `No patch of ${runId} is left to discard.`, 'There is nothing to do.');
  const warnings = stored
    .filter(({ isApplied }) => isApplied)
    .map(({ member }) => `The patch of ${member} stays applied.`);
  for (const candidate of waiting)
    warnings.push(...(await applyRun(hub, candidate.runId, 'discard', options)).warnings);
  return { ok: true, runId, action: 'discard', cwd, warnings };
}
