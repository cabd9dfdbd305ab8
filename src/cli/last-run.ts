// What `last` means to each command. It never leaves the current repository, whatever else the roots hold.
import { statSync } from 'node:fs';
import { HubError } from '../common/errors.js';
import { formatLocalTime } from '../common/format.js';
import { oneLine } from '../common/text.js';
import { projectRootOf } from '../git/locate.js';
import type { Hub } from '../hub/hub.js';
import { NAME } from '../package.js';
import { isActive, writingRuns } from '../records/store.js';
import type { RunRecord } from '../records/types.js';
import { visibleRecords } from '../workflows/history/lookup.js';
import { withTrueStatus } from '../workflows/history/recover.js';
import { holdsPendingPatch } from '../workflows/history/views.js';
import { readReceipt, receiptPaths } from '../workspaces/apply/receipt.js';
import { shortId } from './output.js';

const LISTED_CHOICES = 10;
const CHOICE_CHARS = 48;

export function lastRun(hub: Hub): RunRecord {
  const [latest] = runsHere(hub, isTopLevel);
  return latest ?? notFound('There is no run here yet.');
}

export function lastToReview(hub: Hub): RunRecord {
  const [latest] = runsHere(hub, (record) => mayLeavePatch(record) && record.kind !== 'review');
  return latest ?? notFound('No run here has left a patch.');
}

/** An older run that still works may be a host's, so it is named and not stopped. */
export async function lastToCancel(hub: Hub): Promise<RunRecord> {
  const latest = await withTrueStatus(hub, lastRun(hub));
  if (isActive(latest.status)) return latest;
  const seemActive = [...runsHere(hub, (record) => isTopLevel(record) && isActive(record.status))];
  const others = await Promise.all(seemActive.map((record) => withTrueStatus(hub, record)));
  const active = others.filter(({ status }) => isActive(status));
  if (active.length > 0) throw chooseAmong('The last run has already ended, and nothing was cancelled.', active);
  return latest;
}

/** A host's job can end just before the command does, so `last` never chooses between two patches. */
export async function lastPatch(hub: Hub): Promise<RunRecord> {
  const [latest, ...older] = runsHere(hub, mayLeavePatch);
  if (!latest) return notFound('No run here has left a patch.');
  const waiting: RunRecord[] = [];
  for (const stored of older) {
    const record = await withTrueStatus(hub, stored);
    if (!wasEverApplied(hub, record) && (await holdsPendingPatch(hub, record))) waiting.push(record);
  }
  if (waiting.length > 0)
    throw chooseAmong('An earlier patch still waits, so `last` is ambiguous. `apply RUN --discard` drops one.', [
      latest,
      ...waiting,
    ]);
  return latest;
}

/** The run that `apply last` would begin with, if its patch still waits. */
export async function lastWaitingPatch(hub: Hub): Promise<RunRecord | undefined> {
  const [latest] = runsHere(hub, mayLeavePatch);
  return latest && (await holdsPendingPatch(hub, await withTrueStatus(hub, latest))) ? latest : undefined;
}

/** The user has already decided on a patch that they took back. */
function wasEverApplied({ settings: { stateDir } }: Hub, record: RunRecord): boolean {
  return writingRuns(stateDir, record).some(({ worktreeId }) => worktreeId && readReceipt(stateDir, worktreeId));
}

/** An undone patch still counts, so that a repeated undo does not take back an older one too. */
export function lastApplied(hub: Hub): RunRecord {
  const { stateDir } = hub.settings;
  const applied = [...runsHere(hub, ({ worktreeId }) => worktreeId !== undefined)].flatMap((record) => {
    const receipt = readReceipt(stateDir, record.worktreeId ?? '');
    if (receipt?.lastRunId !== record.runId || (receipt.shelved && !receipt.isApplied)) return [];
    return {
      record,
      at: statSync(receiptPaths(stateDir, receipt.id).receipt, { throwIfNoEntry: false })?.mtimeMs ?? 0,
    };
  });
  return applied.sort((a, b) => b.at - a.at)[0]?.record ?? notFound('No patch has been applied here.');
}

export function chooseAmong(message: string, records: RunRecord[]): HubError {
  const lines = [...records]
    .sort((a, b) => Number(isTopLevel(b)) - Number(isTopLevel(a)))
    .slice(0, LISTED_CHOICES)
    .map(
      ({ runId, label, kind, title, createdAt }) =>
        `  ${shortId(runId)}  ${formatLocalTime(createdAt)}  ${oneLine(`${label ?? kind}: ${title}`, CHOICE_CHARS)}`,
    );
  const more = records.length > LISTED_CHOICES ? [`  and ${records.length - LISTED_CHOICES} more`] : [];
  return new HubError('invalid_argument', message, ['Name the one that you mean:', ...lines, ...more].join('\n'));
}

function* runsHere(hub: Hub, isWanted: (record: RunRecord) => boolean): Generator<RunRecord> {
  const here = projectRootOf(process.cwd());
  for (const record of visibleRecords(hub))
    if (isWanted(record) && record.cwd !== undefined && projectRootOf(record.cwd) === here) yield record;
}

function isTopLevel({ parentId }: RunRecord): boolean {
  return parentId === undefined;
}

/** A run that still waits for its turn has no worktree yet. */
function mayLeavePatch(record: RunRecord): boolean {
  const { mode, kind, worktreeId, status } = record;
  return (
    isTopLevel(record) && mode === 'workspace_write' && (kind !== 'run' || worktreeId !== undefined || isActive(status))
  );
}

function notFound(message: string): never {
  throw new HubError('run_not_found', message, `Run \`${NAME} runs\` to see the runs of all allowed roots.`);
}
