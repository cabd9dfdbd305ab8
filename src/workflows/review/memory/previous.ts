import { HubError } from '../../../common/errors.js';
import { oneLine } from '../../../common/text.js';
import type { Hub } from '../../../hub/hub.js';
import { allRunIds, isActive, readRecord, readRequest } from '../../../records/store.js';
import type { RunRecord } from '../../../records/types.js';
import type { WorkflowStart } from '../../workflow.js';
import { ReviewOutcome, type Finding, type ReviewRequest } from '../types.js';

const ID_CHARS = 40;

/** An earlier review, after the user's new dismissals. */
export interface Previous extends Pick<ReviewOutcome, 'runId' | 'findings' | 'reviewers' | 'identity'> {
  dismissed: Finding[];
  /** It was found as `last` for a range that it did not name, so it may be of another pull request. */
  isGuess: boolean;
}

/** Undefined if none is asked for, or if `last` finds none: a hook can then pass it from its very first review on. */
export async function findPrevious(
  hub: Hub,
  request: ReviewRequest,
  cwd: string,
  start: WorkflowStart,
): Promise<Previous | undefined> {
  const wanted = request.previous?.trim().toLowerCase();
  const ids = new Set((request.dismiss ?? []).map((id) => id.trim().toLowerCase()).filter(Boolean));
  const isOfSameRange = (runId: string): boolean => readRequest(hub.settings.stateDir, runId).ref === request.ref;
  const isRange = wanted === 'last' && request.scope === 'range';
  const ofSameRange = isRange ? await lastReview(hub, cwd, start, isOfSameRange) : undefined;
  const outcome = !wanted
    ? undefined
    : wanted === 'last'
      ? (ofSameRange ?? (await lastReview(hub, cwd, start)))
      : await namedReview(wanted, cwd, start);
  if (!outcome && ids.size > 0)
    throw new HubError(
      'invalid_argument',
      'There is no earlier review whose findings could be dismissed.',
      'Name it as the previous review.',
    );
  if (!outcome) return undefined;

  const { runId, findings, reviewers, identity, dismissed = [], fixed = [] } = outcome;
  const known = new Set([...findings, ...dismissed, ...fixed].map(({ id }) => id));
  const unknown = [...ids].filter((id) => !known.has(id)).map((id) => JSON.stringify(oneLine(id, ID_CHARS)));
  if (unknown.length > 0)
    throw new HubError(
      'invalid_argument',
      `Review ${runId} has no finding ${unknown.join(', ')}.`,
      "Use the ids in that review's findings.",
    );
  return {
    runId,
    reviewers,
    identity,
    isGuess: isRange && !ofSameRange && ids.size === 0,
    findings: findings.filter(({ id }) => !ids.has(id)),
    dismissed: [...dismissed, ...findings.filter(({ id }) => ids.has(id))],
  };
}

async function namedReview(runId: string, cwd: string, { recall }: WorkflowStart): Promise<ReviewOutcome> {
  const { record, outcome } = await recall(runId);
  const refuse = (why: string): HubError =>
    new HubError(
      'invalid_argument',
      `Run ${record.runId} ${why}.`,
      'Name a finished review of this directory, or "last".',
    );
  if (record.kind !== 'review') throw refuse('is no review');
  if (record.cwd !== cwd) throw refuse(`reviewed another directory, ${record.cwd ?? ''}`);
  const review = ReviewOutcome.safeParse(outcome).data;
  if (!review) throw refuse(isActive(record.status) ? 'has not ended' : 'ended before it had any findings');
  return review;
}

/** A review that came to nothing, and remembers nothing, must not wipe out what the one before it knew. */
async function lastReview(
  { settings }: Hub,
  cwd: string,
  { recall }: WorkflowStart,
  isWanted: (runId: string) => boolean = () => true,
): Promise<ReviewOutcome | undefined> {
  const isOfHere = (record?: RunRecord): boolean => record?.kind === 'review' && record.cwd === cwd;
  for (const runId of allRunIds(settings.stateDir)) {
    if (!isOfHere(readRecord(settings.stateDir, runId)) || !isWanted(runId)) continue;
    const review = ReviewOutcome.safeParse((await recall(runId)).outcome).data;
    if (review && (review.reviewers.some(({ verdict }) => verdict !== null) || review.previous !== undefined))
      return review;
  }
  return undefined;
}
