import type { Hub } from '../hub/hub.js';
import { startJob, type StartedJob } from '../workflows/jobs.js';
import type { Call, Outcome } from '../workflows/registry.js';
import { perform } from '../workflows/run-workflow.js';
import { withLiveStatus } from './live-status.js';

/** Does the work with a live status line, or starts it as a job. */
export function performCall(
  hub: Hub,
  call: Call,
  signal: AbortSignal,
  background = false,
): Promise<Outcome | StartedJob> {
  return background ? startJob(hub, call) : withLiveStatus(hub, signal, (context) => perform(hub, call, context));
}
