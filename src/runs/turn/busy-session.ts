import { HubError } from '../../common/errors.js';
import type { Hub } from '../../hub/hub.js';
import { livenessOf } from '../../process/liveness.js';
import { isRecording } from '../../records/recorder.js';
import type { KnownSession } from '../../records/sessions.js';
import { hasResult, isActive, readRecord } from '../../records/store.js';
import type { RunRequest } from '../request.js';

/** Throws if the session's last turn still runs. Two turns at once would fail, or write into one history. */
export async function assertSessionIsFree(
  { settings }: Hub,
  session: KnownSession,
  request: RunRequest,
): Promise<void> {
  const last = session.lastRunId === undefined ? undefined : readRecord(settings.stateDir, session.lastRunId);
  if (!last || !isActive(last.status)) return;
  // The directory's lock refuses a second writer, under a code that callers know.
  if (last.mode === 'workspace_write' && request.mode === 'workspace_write') return;
  if (hasResult(settings.stateDir, last.runId) || (await livenessOf(last.owner)) !== 'alive') return;
  if (last.owner.pid === process.pid && !isRecording(last.runId)) return;
  throw new HubError('session_busy', `Run ${last.runId} is still running in that session.`);
}
