import { setAwakeTimer, type AwakeTimer } from '../common/awake-time.js';
import { HubError, toFailure } from '../common/errors.js';
import type { CallContext, Hub } from '../hub/hub.js';
import { authorizeDirectory } from '../policy/allowlist.js';
import { REDACTED, REDACTION_WARNING } from '../policy/redact.js';
import { identifyThisProcess } from '../process/process-table.js';
import type { RunOutcome } from '../records/outcomes.js';
import { Recorder } from '../records/recorder.js';
import { takeTurnOrHandOver, type EndedRun } from './fallback/hand-over.js';
import { pruneSoon } from './prune.js';
import type { RunRequest } from './request.js';
import { buildOutcome, rawAnswerOf } from './turn/build-outcome.js';
import { checkRequest, normalizeRequest } from './turn/check-request.js';
import { labelOf, newRun, type Run, type RunOptions } from './turn/state.js';

/**
 * The one way to start an agent: allowlist → write gate → daily caps → slot → directory lock → CLI → parser → redactor.
 * It never throws; a refusal or a failure is an outcome.
 */
export async function runAgent(
  hub: Hub,
  request: RunRequest,
  context: CallContext,
  options: RunOptions = {},
): Promise<RunOutcome> {
  return (await runAndRecord(hub, request, context, options)).outcome;
}

export interface RunWithAnswer extends RunOutcome {
  /** Not redacted: it is for parsing, and whatever is taken from it must be redacted before it leaves or is stored. */
  rawAnswer: string;
}

/** `runAgent` for a caller that reads the answer itself, and so says itself whether it removed a secret from it. */
export async function runAgentForAnswer(
  hub: Hub,
  request: RunRequest,
  context: CallContext,
  options: RunOptions = {},
): Promise<RunWithAnswer> {
  const { outcome, rawAnswer } = await runAndRecord(hub, request, context, options);
  const passedOn = [outcome.failure?.message, ...outcome.warnings.filter((warning) => warning !== REDACTION_WARNING)];
  const showsRedacted = passedOn.some((text) => text?.includes(REDACTED));
  const warnings = outcome.warnings.filter((warning) => showsRedacted || warning !== REDACTION_WARNING);
  return { ...outcome, warnings, rawAnswer };
}

async function runAndRecord(
  hub: Hub,
  given: RunRequest,
  context: CallContext,
  options: RunOptions,
): Promise<{ outcome: RunOutcome; rawAnswer: string }> {
  const request = normalizeRequest({ ...given, agent: hub.agents.find(given.agent)?.name ?? given.agent });
  const { agent, model, mode } = request;
  await identifyThisProcess();
  const opening = { kind: 'run', title: request.prompt, agent, label: labelOf(request), model, mode };
  const recorder = new Recorder(hub, opening, request, context);
  const asked = newRun({ hub, context, recorder, ...options }, request);
  if (hub.settings.debug) hub.log(`${asked.facts.runId} ${opening.label} prompt: ${request.prompt}`);

  const { run, failure } = await checkAndRun(asked).catch((error: unknown) => ({
    run: asked,
    failure: toFailure(error),
  }));
  const outcome = buildOutcome({ ...run, failure, redact: hub.redact });
  await recorder.finish(outcome, { usage: outcome.usage });
  if (recorder.warning) outcome.warnings.push(recorder.warning);
  context.onProgress?.(outcome.status, labelOf(run.request));
  pruneSoon(hub);
  return { outcome, rawAnswer: rawAnswerOf(run.totals, outcome.failure !== undefined) };
}

/** Throws the reason why no agent could be asked. A stand-in takes over the slot, and what is left of the time. */
async function checkAndRun(run: Run): Promise<EndedRun> {
  const { hub, request, context, recorder } = run;
  const { runId } = recorder.record;
  if (hub.refusal) throw hub.refusal;
  const agent = hub.agents.require(request.agent);
  const { driver } = await agent.load();

  const cwd = request.cwd === undefined ? undefined : authorizeDirectory(hub.settings.allowedRoots, request.cwd);
  run.facts.cwd = cwd ?? '';
  recorder.record.cwd = cwd;
  const { timeoutSeconds, session } = await checkRequest(hub, agent, driver, request, context);

  const timeoutMs = timeoutSeconds * 1000;
  let leaveQueue: (() => void) | undefined;
  const onWait = (): void => {
    leaveQueue ??= context.onQueued?.();
    recorder.update({});
    run.report('waiting for a free slot');
    context.onAccepted?.(runId);
  };
  const limit = new AbortController();
  recorder.signal.addEventListener('abort', () => limit.abort(recorder.signal.reason));
  let timer: AwakeTimer | undefined;
  let freeSlot: (() => void) | undefined;
  try {
    freeSlot = await hub.slots
      .acquire({ runId, signal: recorder.signal, timeoutMs, onWait })
      .finally(() => leaveQueue?.());
    recorder.signal.throwIfAborted();
    // Queue time is not run time.
    const now = Date.now();
    timer = setAwakeTimer(
      () => limit.abort(new HubError('timeout', `The run did not finish within ${timeoutSeconds} s.`)),
      timeoutMs,
    );
    recorder.update({
      status: 'running',
      startedAt: new Date(now).toISOString(),
      deadline: new Date(now + timeoutMs).toISOString(),
    });
    return await takeTurnOrHandOver(run, { cwd, session, signal: limit.signal });
  } catch (error) {
    throw recorder.signal.aborted ? recorder.signal.reason : error;
  } finally {
    timer?.clear();
    freeSlot?.();
  }
}
