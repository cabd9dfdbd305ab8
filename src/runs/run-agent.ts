import { setAwakeTimer, type AwakeTimer } from '../common/awake-time.js';
import { HubError, toFailure } from '../common/errors.js';
import type { CallContext, Hub } from '../hub/hub.js';
import { authorizeDirectory } from '../policy/allowlist.js';
import { REDACTED, REDACTION_WARNING } from '../policy/redact.js';
import { identifyThisProcess } from '../process/process-table.js';
import { withTempDirectory } from '../process/temp-directory.js';
import type { RunOutcome } from '../records/outcomes.js';
import { Recorder } from '../records/recorder.js';
import { pruneSoon } from './prune.js';
import type { RunRequest } from './request.js';
import { buildOutcome, rawAnswerOf } from './turn/build-outcome.js';
import { checkRequest, normalizeRequest } from './turn/check-request.js';
import { EventTotals } from './turn/event-totals.js';
import type { Run, RunOptions } from './turn/state.js';
import { takeTurn } from './turn/take-turn.js';

/**
 * The one way to start an agent: allowlist → write gate → slot → directory lock → CLI → parser → redactor.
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
  const request = normalizeRequest(given);
  const { model, mode } = request;
  const agent = hub.agents.find(request.agent)?.name ?? request.agent;
  const label = request.label ?? agent;
  await identifyThisProcess();
  const recorder = new Recorder(
    hub,
    { kind: 'run', title: request.prompt, agent, label, model, mode },
    request,
    context,
  );
  const run: Run = {
    hub,
    request,
    context,
    ...options,
    recorder,
    totals: new EventTotals(hub.redact, hub.settings.maxOutputBytes),
    facts: { agent, runId: recorder.record.runId, cwd: request.cwd ?? '', mode, warnings: [] },
    report(activity) {
      recorder.noteActivity(activity);
      context.onProgress?.(activity, label);
    },
  };
  if (hub.settings.debug) hub.log(`${run.facts.runId} ${label} prompt: ${request.prompt}`);

  const failure = await checkAndRun(run).then((error) => error && toFailure(error), toFailure);
  const outcome = buildOutcome({ ...run, failure, redact: hub.redact });
  await recorder.finish(outcome, { usage: outcome.usage });
  if (recorder.warning) outcome.warnings.push(recorder.warning);
  context.onProgress?.(outcome.status, label);
  pruneSoon(hub);
  return { outcome, rawAnswer: rawAnswerOf(run.totals, outcome.failure !== undefined) };
}

/** Resolves to the reason why the agent failed, if it did, and throws the reason why it could not run. */
async function checkAndRun(run: Run): Promise<HubError | undefined> {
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
    const { signal } = limit;
    return await withTempDirectory((tempDir) => takeTurn(run, { agent, driver, cwd, session, tempDir, signal }), runId);
  } catch (error) {
    throw recorder.signal.aborted || limit.signal.aborted ? (limit.signal.reason ?? recorder.signal.reason) : error;
  } finally {
    timer?.clear();
    freeSlot?.();
  }
}
