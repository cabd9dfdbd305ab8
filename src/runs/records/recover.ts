import { findAgent } from '../../agents/table.js';
import { HubError, toErrorInfo } from '../../common/errors.js';
import { writePrivateFile } from '../../common/files.js';
import { asString } from '../../common/json.js';
import { cleanUp } from '../../process/cleanup.js';
import { isAlive } from '../../process/process-table.js';
import { tempDirectoryOf } from '../../process/temp-directory.js';
import { signalProcess } from '../../process/tree.js';
import type { Hub } from '../hub.js';
import { compareEntry } from '../members.js';
import { buildResult, type RunFacts } from '../turn/build-result.js';
import { Transcript } from '../turn/transcript.js';
import type { RunRecord, RunResult, RunStatus } from '../types.js';
import { salvageWorktree } from '../worktrees/salvage.js';
import { isActive, readEvents, readRecord, readResult, runFile } from './store.js';

/** An owner that is this far past its deadline is frozen. Collecting a large patch takes much less. */
const OVERDUE_MS = 120_000;
const INTERRUPTED = new HubError('interrupted', 'The process that ran this died before the run ended.');

/** The record as it truly stands: a run whose owner is gone is ended here, with all that it had said. */
export async function settle(hub: Hub, record: RunRecord): Promise<RunRecord> {
  if (!isActive(record.status)) return record;
  const isOverdue = record.deadline !== undefined && Date.now() > Date.parse(record.deadline) + OVERDUE_MS;
  return isAlive(record.owner) && !isOverdue ? record : takeOver(hub, record, INTERRUPTED);
}

/** Ends a run whose owner is dead or does not respond. */
export async function takeOver(hub: Hub, seen: RunRecord, reason: HubError): Promise<RunRecord> {
  const { stateDir } = hub.settings;
  const { runId } = seen;
  // A foreground run's owner is some host's hub, which is not ours to end.
  if (seen.background && isAlive(seen.owner)) signalProcess(seen.owner.pid, 'SIGKILL');
  await cleanUp([{ tree: { marker: runId }, paths: [tempDirectoryOf(runId)] }]);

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
  const ended = await Promise.all(members.map((member) => takeOver(hub, member, reason)));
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
  const transcript = new Transcript(hub.redact, Infinity);
  for (const { atMs, ...event } of events) transcript.add(event);
  const facts: RunFacts = { agent, runId, cwd, mode, sessionId, warnings: [], durationMs: events.at(-1)?.atMs ?? 0 };
  if (mode === 'workspace_write' && record.worktreeId)
    await salvageWorktree(hub, record.worktreeId, facts).catch(() => undefined);
  else if (mode === 'workspace_write') facts.warnings.push('It may have changed files, which could not be listed.');
  const loaded = await findAgent(agent)?.load();
  return buildResult({ facts, transcript, failure, driver: loaded?.driver, redact: hub.redact });
}
