// Entry of a job's worker. It reads one job from stdin, replies with one line, and works on alone. See runs/jobs.ts.
import { json } from 'node:stream/consumers';
import { HubError, restartNeeded, toErrorInfo } from './common/errors.js';
import { JobSlots } from './policy/job-slots.js';
import { redactDeep } from './policy/redact.js';
import { ownBuild } from './process/installed-build.js';
import { watchForShutdown } from './process/shutdown.js';
import { review } from './workflows/review/review.js';
import { compare } from './workflows/compare/workflow.js';
import { createHub, type CallContext, type Hub } from './hub/hub.js';
import type { Job } from './workflows/jobs.js';
import { readRecord } from './records/store.js';
import { runAgent } from './runs/run-agent.js';
import type { RunKind } from './records/types.js';

type Work = (hub: Hub, request: never, context: CallContext) => Promise<object>;

const WORK: Record<RunKind, Work> = { run: runAgent, compare, review };

const { digest } = ownBuild();
const { kind, request, settings, build } = (await json(process.stdin)) as Job;
const hub = { ...createHub(process.env, settings), slots: new JobSlots(settings.stateDir, settings.maxJobs) };
const shutdown = watchForShutdown();

let hasReplied = false;
function reply(result: object): void {
  if (!hasReplied) process.stdout.write(`${JSON.stringify(result)}\n`);
  hasReplied = true;
}

function fail(error: unknown): void {
  reply({ ok: false, error: redactDeep(hub.redact, toErrorInfo(error)) });
}

function onAccepted(runId: string): void {
  const status = readRecord(settings.stateDir, runId)?.status;
  if (status)
    return reply({ ok: true, runId, status, next: 'Call agent_result with this run_id, and wait_seconds to wait.' });
  // Nobody could ever collect the answer, so none is paid for.
  fail(new HubError('storage_failed', 'A job needs a run record, which could not be saved.'));
  shutdown.abort();
}

if (build !== digest) fail(restartNeeded());
else
  await WORK[kind](hub, request as never, { signal: shutdown.signal, background: true, onAccepted }).then(reply, fail);
