import { setTimeout as sleep } from 'node:timers/promises';
import { DURATIONS } from '../../common/durations.js';
import { HubError, toErrorInfo } from '../../common/errors.js';
import { writePrivateFile } from '../../common/files.js';
import { asString } from '../../common/json.js';
import { cleanUp } from '../../process/cleanup.js';
import { watchHeartbeat } from '../../process/heartbeat.js';
import { livenessOf } from '../../process/liveness.js';
import { tempDirectoryOf } from '../../process/temp-directory.js';
import { signalProcess } from '../../process/tree.js';
import type { Hub } from '../../hub/hub.js';
import { compareEntry } from '../../runs/members.js';
import { buildResult, type RunFacts } from '../../runs/turn/build-outcome.js';
import { EventTotals } from '../../runs/turn/event-totals.js';
import type { RunRecord, RunResult, RunStatus } from '../../records/types.js';
import { salvageWorktree } from '../../runs/salvage-worktree.js';
import { isActive, readEvents, readRecord, readResult, runFile } from '../../records/store.js';

const POLL_MS = 100;
const INTERRUPTED = new HubError('interrupted', 'The process that ran this died before the run ended.');
const UNVERIFIED = 'It is overdue, and the hub cannot tell whether its process still runs. agent_cancel ends it.';

/** The record as it truly stands: a run whose owner is dead or frozen is ended here, with all that it had said. */
export async function withTrueStatus(hub: Hub, record: RunRecord): Promise<RunRecord> {
  if (!isActive(record.status)) return record;
  const { stateDir } = hub.settings;
  const liveness = await livenessOf(record.owner);
  if (liveness === 'dead') return endAbandonedRun(hub, record, INTERRUPTED);

  // The owner has saved the result, and not yet been able to replace the record.
  const status = asString(readResult(stateDir, record.runId)?.status) as RunStatus | undefined;
  if (status) return { ...(readRecord(stateDir, record.runId) ?? record), status, activity: undefined };

  // The wall clock may have jumped, so being overdue is only a reason to look closer.
  const isOverdue = record.deadline !== undefined && Date.now() > Date.parse(record.deadline) + DURATIONS.overdue;
  if (!isOverdue) return record;
  if (liveness === 'unknown') return { ...record, activity: UNVERIFIED };
  return (await isFrozen(stateDir, record)) ? endAbandonedRun(hub, record, INTERRUPTED) : record;
}

/** Returns at the first heartbeat. */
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

/** Ends a run whose owner is dead or does not respond. An owner that cannot be verified keeps its life and its files. */
export async function endAbandonedRun(hub: Hub, seen: RunRecord, reason: HubError): Promise<RunRecord> {
  const { stateDir } = hub.settings;
  const { runId } = seen;
  const liveness = await livenessOf(seen.owner, { fresh: true });
  // A foreground run's owner is some host's hub, which is not ours to end.
  if (seen.background && liveness === 'alive') signalProcess(seen.owner.pid, 'SIGKILL');
  await cleanUp([{ tree: { marker: runId }, paths: liveness === 'unknown' ? [] : [tempDirectoryOf(runId)] }]);

  // The owner may have finished just before it went.
  const record = readRecord(stateDir, runId) ?? seen;
  if (!isActive(record.status)) return record;
  const result = readResult(stateDir, runId) ?? (await rebuildResult(hub, record, reason));
  const status = asString(result.status) as RunStatus;
  const ended = { ...record, status, endedAt: new Date().toISOString(), activity: undefined };
  try {
    writePrivateFile(runFile(stateDir, runId, 'result'), JSON.stringify(result));
    writePrivateFile(runFile(stateDir, runId, 'record'), JSON.stringify(ended));
  } catch {
    // The next reader comes to the same conclusion.
  }
  return ended;
}

/** A result from the record and its events alone. */
export async function rebuildResult(hub: Hub, record: RunRecord, reason: HubError): Promise<{ status: RunStatus }> {
  if (record.kind === 'run') return rebuildRun(hub, record, reason);
  const members = (record.memberIds ?? []).flatMap((id) => readRecord(hub.settings.stateDir, id) ?? []);
  const ended = await Promise.all(members.map((member) => endAbandonedRun(hub, member, reason)));
  const results = ended.flatMap(({ runId, label = '' }) => {
    const result = readResult(hub.settings.stateDir, runId) as RunResult | undefined;
    return result ? compareEntry(label, result) : [];
  });
  const status: RunStatus = reason.code === 'cancelled' ? 'cancelled' : 'interrupted';
  const result = { ok: false, runId: record.runId, status, cwd: record.cwd, error: toErrorInfo(reason), results };
  return result;
}

async function rebuildRun(hub: Hub, record: RunRecord, failure: HubError): Promise<RunResult> {
  const { runId, agent = '', cwd = '', mode = 'read_only', sessionId } = record;
  const events = readEvents(hub.settings.stateDir, runId);
  const totals = new EventTotals(hub.redact, Infinity);
  for (const { atMs, ...event } of events) totals.add(event);
  const facts: RunFacts = {
    agent,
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
  const loaded = await hub.agents.find(agent)?.load();
  return buildResult({ facts, totals, failure, driver: loaded?.driver, redact: hub.redact });
}
