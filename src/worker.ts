// Entry of a job's worker. It reads one job from stdin, replies with one line, and works on alone. See workflows/jobs.ts.
import { json } from 'node:stream/consumers';
import { HubError, restartNeeded } from './common/errors.js';
import { createHub } from './hub/hub.js';
import { JobSlots } from './policy/job-slots.js';
import { ownBuild } from './process/installed-build.js';
import { watchForShutdown } from './process/shutdown.js';
import { readRecord } from './records/store.js';
import type { Job, StartedJob } from './workflows/jobs.js';
import type { Outcome } from './workflows/registry.js';
import { perform, unfinished } from './workflows/run-workflow.js';

const { digest } = ownBuild();
const { kind, request, settings, build } = (await json(process.stdin)) as Job;
const hub = { ...createHub(process.env, settings), slots: new JobSlots(settings.stateDir, settings.maxJobs) };
const shutdown = watchForShutdown();

let hasReplied = false;
function reply(answer: StartedJob | Outcome): void {
  if (!hasReplied) process.stdout.write(`${JSON.stringify(answer)}\n`);
  hasReplied = true;
}

function onAccepted(runId: string): void {
  const status = readRecord(settings.stateDir, runId)?.status;
  if (status) return reply({ kind: 'started', runId, status });
  // Nobody could ever collect the answer, so none is paid for.
  reply(unfinished(hub, new HubError('storage_failed', 'A job needs a run record, which could not be saved.')));
  shutdown.abort();
}

if (build !== digest) reply(unfinished(hub, restartNeeded()));
else reply(await perform(hub, { kind, request }, { signal: shutdown.signal, background: true, onAccepted }));
