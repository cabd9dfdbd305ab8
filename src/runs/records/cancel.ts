import { HubError } from '../../common/errors.js';
import { writePrivateFile } from '../../common/files.js';
import type { Hub } from '../hub.js';
import type { RunStatus } from '../types.js';
import { findRun, waitForRun } from './lookup.js';
import { takeOver } from './recover.js';
import { isActive, runFile } from './store.js';

/** The owner's 5 s from SIGTERM to SIGKILL, and time to write its result. */
const OWNER_GRACE_MS = 10_000;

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
  let waitMs = OWNER_GRACE_MS;
  try {
    writePrivateFile(runFile(hub.settings.stateDir, runId, 'cancel'), '');
  } catch {
    waitMs = 0;
  }
  let record = await waitForRun(hub, runId, { waitMs });
  if (isActive(record.status))
    record = await takeOver(hub, record, new HubError('cancelled', 'The run was cancelled.'));
  return { ok: true, runId, status: record.status, sessionId: record.sessionId };
}
