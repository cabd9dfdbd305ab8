import { setTimeout as sleep } from 'node:timers/promises';
import { DURATIONS } from '../../common/durations.js';
import { HubError, toFailure, type Failure } from '../../common/errors.js';
import { writePrivateFile } from '../../common/files.js';
import { namesTerm } from '../../common/remedy.js';
import type { Hub } from '../../hub/hub.js';
import { cleanUp } from '../../process/cleanup.js';
import { watchHeartbeat } from '../../process/heartbeat.js';
import { livenessOf } from '../../process/liveness.js';
import { tempDirectoryOf } from '../../process/temp-path.js';
import { signalProcess } from '../../process/tree.js';
import { readEvents, readJournal } from '../../records/journal.js';
import { statusAfter, type MemberRun, type RunOutcome } from '../../records/outcomes.js';
import { isActive, readRecord, runFile, serializeOutcome } from '../../records/store.js';
import type { RunRecord } from '../../records/types.js';
import { salvageWorktree } from '../../runs/salvage-worktree.js';
import { buildOutcome, type RunFacts } from '../../runs/turn/build-outcome.js';
import { EventTotals } from '../../runs/turn/event-totals.js';
import { findWorkflow, type Outcome } from '../registry.js';
import { START_AGAIN, type UnfinishedWork } from '../workflow.js';
import { readOutcome } from './read-outcome.js';

const POLL_MS = 100;
const INTERRUPTED = toFailure(new HubError('interrupted', 'The process that ran this died before the run ended.'));
const LOST = toFailure(
  new HubError(
    'storage_failed',
    'The stored result is missing or damaged. This is what its journals hold.',
    'Run it again only if something that you need is missing here, and check that AGENT_STATE_DIR has free space.',
  ),
);
/** A workflow has no session to continue. */
const START_THE_REST = 'Start it again, with only the members that did not finish.';
const UNVERIFIED = 'It is overdue, and the hub cannot tell whether its process still runs. agent_cancel ends it.';

/** The record as it truly stands: a run whose owner is dead or frozen is ended here, with all that it had said. */
export async function withTrueStatus(hub: Hub, record: RunRecord): Promise<RunRecord> {
  if (!isActive(record.status)) return record;
  const { stateDir } = hub.settings;
  const liveness = await livenessOf(record.owner);
  if (liveness === 'dead') return endAbandonedRun(hub, record, INTERRUPTED);

  // The owner has saved the result, and not yet been able to replace the record.
  const status = readOutcome(stateDir, record)?.status;
  if (status) return { ...(readRecord(stateDir, record.runId) ?? record), status, activity: undefined };

  // The wall clock may have jumped, so being overdue is only a reason to look closer.
  const isOverdue = record.deadline !== undefined && Date.now() > Date.parse(record.deadline) + DURATIONS.overdue;
  if (!isOverdue) return record;
  if (liveness === 'unknown') return { ...record, activity: UNVERIFIED };
  return (await isFrozen(stateDir, record)) ? endAbandonedRun(hub, record, INTERRUPTED) : record;
}

/** Whether the owner's heartbeat stands still. It returns at the first beat. */
async function isFrozen(stateDir: string, { runId, owner }: RunRecord): Promise<boolean> {
  // An owner of version 1.0.0 has neither a scope nor a heartbeat.
  if (!owner.scope) return false;
  const silentMs = watchHeartbeat(runFile(stateDir, runId, 'record'));
  for (;;) {
    await sleep(POLL_MS);
    const watchedMs = silentMs();
    if (watchedMs === 0) return false;
    if (watchedMs >= DURATIONS.frozen) return (await livenessOf(owner, { fresh: true })) !== 'unknown';
  }
}

/** Ends a run whose owner is dead or does not respond. An owner that cannot be verified is not killed, and keeps its files. */
export async function endAbandonedRun(hub: Hub, seen: RunRecord, reason: Failure): Promise<RunRecord> {
  const { stateDir } = hub.settings;
  const { runId } = seen;
  const liveness = await livenessOf(seen.owner, { fresh: true });
  // A foreground run's owner is some host's hub, which is not ours to end.
  if (seen.background && liveness === 'alive' && seen.owner.pid !== process.pid)
    signalProcess(seen.owner.pid, 'SIGKILL');
  await cleanUp([{ tree: { marker: runId }, paths: liveness === 'unknown' ? [] : [tempDirectoryOf(runId)] }]);

  // The owner may have finished just before it went.
  const record = readRecord(stateDir, runId) ?? seen;
  if (!isActive(record.status)) return record;
  const outcome = readOutcome(stateDir, record) ?? (await rebuildOutcome(hub, record, reason));
  const ended = { ...record, status: outcome.status, endedAt: new Date().toISOString(), activity: undefined };
  try {
    writePrivateFile(runFile(stateDir, runId, 'result'), serializeOutcome(outcome));
    writePrivateFile(runFile(stateDir, runId, 'record'), JSON.stringify(ended));
  } catch {
    // The next reader comes to the same conclusion.
  }
  return ended;
}

/** The outcome of a run that has ended: the stored one, or else what its journals hold. */
export async function outcomeOf(hub: Hub, record: RunRecord): Promise<Outcome> {
  return readOutcome(hub.settings.stateDir, record) ?? rebuildOutcome(hub, record, LOST);
}

/** An outcome from the record and its journals alone. A workflow's members are ended first. */
export async function rebuildOutcome(hub: Hub, record: RunRecord, failure: Failure): Promise<Outcome> {
  if (record.kind === 'run') return rebuildRun(hub, record, failure);
  const { stateDir } = hub.settings;
  const { runId, cwd, memberIds = [] } = record;
  const records = memberIds.flatMap((id) => readRecord(stateDir, id) ?? []);
  const members = (await Promise.all(records.map((member) => endMember(hub, member, failure)))).flat();
  // A solve compares its members, so it cannot be made up for in part.
  const again = members.length > 0 && record.kind !== 'solve' ? START_THE_REST : START_AGAIN;
  const remedy = namesTerm(failure.remedy) ? [again] : failure.remedy;
  const ending = { runId, status: statusAfter(failure), cwd, failure: { ...failure, remedy }, members };
  const work: UnfinishedWork = {
    ...ending,
    cwd: cwd ?? '',
    readSteps: (schema) => readJournal(runFile(stateDir, runId, 'steps'), schema).entries,
  };
  return findWorkflow(record.kind)?.recover?.(hub, work) ?? { kind: 'unfinished', ...ending };
}

async function endMember(hub: Hub, record: RunRecord, reason: Failure): Promise<MemberRun[]> {
  const run = await outcomeOf(hub, isActive(record.status) ? await endAbandonedRun(hub, record, reason) : record);
  return run.kind === 'run' ? [{ member: record.label ?? '', run }] : [];
}

async function rebuildRun(hub: Hub, record: RunRecord, failure: Failure): Promise<RunOutcome> {
  const { runId, agent = '', label, model, fallbackFrom, cwd = '', mode = 'read_only', sessionId } = record;
  // The journal of a run that was handed over begins with the events of the member who left.
  const events = readEvents(hub.settings.stateDir, runId).entries.filter(
    ({ member }) => !fallbackFrom || member === label,
  );
  const totals = new EventTotals(hub.redact, Infinity);
  for (const { atMs, member, ...event } of events) totals.add(event);
  const facts: RunFacts = {
    agent,
    model,
    fallbackFrom,
    runId,
    cwd,
    mode,
    sessionId,
    usage: record.usage,
    warnings: [],
    durationMs: events.at(-1)?.atMs ?? 0,
  };
  if (mode === 'workspace_write' && record.worktreeId)
    await salvageWorktree(hub, record.worktreeId, facts).catch(() => undefined);
  else if (mode === 'workspace_write') facts.warnings.push('It may have changed files, which could not be listed.');
  return buildOutcome({ facts, totals, failure, redact: hub.redact });
}
