import { DURATIONS } from '../../common/durations.js';
import { HubError, messageOf, toFailure } from '../../common/errors.js';
import { writePrivateFile } from '../../common/files.js';
import type { Hub } from '../../hub/hub.js';
import { livenessOf } from '../../process/liveness.js';
import type { RunStatus } from '../../records/schemas.js';
import { isActive, runFile } from '../../records/store.js';
import { findRun, waitForRun } from './lookup.js';
import { endAbandonedRun } from './recover.js';

const UNVERIFIED_NOTE =
  'Its process did not respond, and the hub cannot tell whether it still runs. If it does, it stops when it sees the request. Any lock of its stays until then.';

export interface CancelResult {
  ok: true;
  runId: string;
  status: RunStatus;
  sessionId?: string;
  note?: string;
}

/** Asks the run's owner, in whichever process, to stop it, and steps in if that does not happen. */
export async function cancelRun(hub: Hub, wanted: string): Promise<CancelResult> {
  const found = await findRun(hub, wanted);
  const { runId } = found;
  if (!isActive(found.status)) {
    return { ok: true, runId, status: found.status, sessionId: found.sessionId, note: 'The run had already ended.' };
  }
  const unsent = requestCancel(hub, runId);
  const waited = await waitForRun(hub, runId, { waitMs: unsent ? 0 : DURATIONS.ownerGrace });
  if (!isActive(waited.status)) return { ok: true, runId, status: waited.status, sessionId: waited.sessionId };

  const isUnverified = (await livenessOf(waited.owner)) === 'unknown';
  if (isUnverified && unsent) throw unsent;
  const cancelled = toFailure(new HubError('cancelled', 'The run was cancelled.'));
  const { status, sessionId } = await endAbandonedRun(hub, waited, cancelled);
  return { ok: true, runId, status, sessionId, note: isUnverified ? UNVERIFIED_NOTE : undefined };
}

/** Gives the reason if the owner could not be asked. */
function requestCancel({ settings }: Hub, runId: string): HubError | undefined {
  try {
    writePrivateFile(runFile(settings.stateDir, runId, 'cancel'), '');
    return undefined;
  } catch (error) {
    return new HubError('storage_failed', `The run could not be asked to stop: ${messageOf(error)}`);
  }
}
