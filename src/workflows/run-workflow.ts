import { once, setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { DURATIONS } from '../common/durations.js';
import { HubError, toFailure } from '../common/errors.js';
import type { CallContext, Hub } from '../hub/hub.js';
import { redactDeep } from '../policy/redact.js';
import { identifyThisProcess } from '../process/process-table.js';
import { statusAfter, type UnfinishedOutcome } from '../records/outcomes.js';
import { Recorder } from '../records/recorder.js';
import { isActive } from '../records/store.js';
import { RunRequest } from '../runs/request.js';
import { runAgent } from '../runs/run-agent.js';
import { Deadline } from './deadline.js';
import { findRun } from './history/lookup.js';
import { outcomeOf, rebuildOutcome } from './history/recover.js';
import { findWorkflow, type KnownWorkflow, type Outcome } from './registry.js';
import { cancellationOf, START_AGAIN, type Opening, type OpenWorkflow, type WorkflowStart } from './workflow.js';

/** Does one run or one workflow in this process. It never throws: a refusal or a failure is an outcome. */
export async function perform(
  hub: Hub,
  { kind, request }: { kind: string; request: object },
  context: CallContext,
): Promise<Outcome> {
  try {
    if (kind === 'run') return await runAgent(hub, RunRequest.parse(request), context);
    const workflow = findWorkflow(kind);
    if (!workflow) throw new HubError('invalid_argument', `There is no workflow "${kind}".`);
    if (hub.refusal) throw hub.refusal;
    await identifyThisProcess();
    return await new WorkflowRun(hub, workflow, workflow.request.parse(request), context).outcome();
  } catch (thrown) {
    return unfinished(hub, thrown);
  }
}

export function unfinished({ redact, log }: Hub, thrown: unknown, runId?: string): UnfinishedOutcome {
  const failure = redactDeep(redact, toFailure(thrown));
  if (failure.code === 'internal_error' && thrown instanceof Error) log(`A call crashed: ${thrown.stack ?? ''}`);
  return { kind: 'unfinished', runId, status: statusAfter(failure), failure };
}

/** Gives one call of a workflow its record, its journal and its deadline. */
class WorkflowRun {
  readonly #hub: Hub;
  readonly #workflow: KnownWorkflow;
  readonly #request: object;
  readonly #context: CallContext;
  /** Aborts on cancellation and at the deadline. */
  readonly #stop = new AbortController();
  /** Aborts at the deadline alone. */
  readonly #overdue = new AbortController();
  #recorder: Recorder | undefined;
  #deadline: Deadline | undefined;

  constructor(hub: Hub, workflow: KnownWorkflow, request: object, context: CallContext) {
    this.#hub = hub;
    this.#workflow = workflow;
    this.#request = request;
    this.#context = context;
    setMaxListeners(0, this.#stop.signal);
  }

  async outcome(): Promise<Outcome> {
    const outcome = await Promise.race([this.#work(), this.#outcomeIfStuck()]);
    this.#deadline?.clear();
    await this.#recorder?.finish(outcome);
    const warning = this.#recorder?.warning;
    return warning && outcome.kind !== 'unfinished'
      ? { ...outcome, warnings: [...outcome.warnings, warning] }
      : outcome;
  }

  async #work(): Promise<Outcome> {
    const { signal, background } = this.#context;
    const overdue = this.#overdue.signal;
    try {
      const open = (opening: Opening): OpenWorkflow => this.#open(opening);
      const recall: WorkflowStart['recall'] = async (runId) => {
        const record = await findRun(this.#hub, runId);
        return { record, outcome: isActive(record.status) ? undefined : await outcomeOf(this.#hub, record) };
      };
      const outcome = await this.#workflow.run(this.#hub, this.#request, { signal, background, open, recall });
      return overdue.aborted ? { ...outcome, status: 'timed_out', failure: toFailure(overdue.reason) } : outcome;
    } catch (thrown) {
      const isCancelled = signal.aborted || this.#stop.signal.aborted;
      const cancelled = cancellationOf(this.#workflow.kind);
      const reason: unknown = overdue.aborted ? overdue.reason : isCancelled ? cancelled : thrown;
      return unfinished(this.#hub, reason, this.#recorder?.record.runId);
    }
  }

  /** A step of the hub's own can hang, as git does on a dead mount. The call then ends with what is journalled. */
  async #outcomeIfStuck(): Promise<Outcome> {
    const { signal } = this.#overdue;
    await once(signal, 'abort');
    await sleep(DURATIONS.ownerGrace, undefined, { ref: false });
    const record = this.#recorder?.record;
    return record && !record.endedAt
      ? rebuildOutcome(this.#hub, record, toFailure(signal.reason))
      : unfinished(this.#hub, signal.reason);
  }

  #open({ agentSeconds, mode = 'read_only', ...opening }: Opening): OpenWorkflow {
    const { kind } = this.#workflow;
    const outer = this.#context;
    const recorder = new Recorder(this.#hub, { ...opening, kind, mode }, this.#request, outer);
    const { runId } = recorder.record;
    const cancel = (): void => this.#stop.abort(recorder.signal.reason);
    recorder.signal.addEventListener('abort', cancel);
    if (recorder.signal.aborted) cancel();
    recorder.update({ status: 'running', startedAt: new Date().toISOString() });

    const limitMs = agentSeconds * 1000 + DURATIONS.workflowSlack;
    const onReached = (): void => {
      const error = new HubError('timeout', `The ${kind} did not finish within ${limitMs / 1000} s.`, START_AGAIN);
      this.#overdue.abort(error);
      this.#stop.abort(error);
    };
    const deadline = new Deadline(limitMs, (at) => recorder.update({ deadline: at }), onReached);
    this.#recorder = recorder;
    this.#deadline = deadline;
    return {
      runId,
      saveStep: (step) => recorder.appendStep(step),
      redactRequest: (redact) => recorder.replaceRequest(redactDeep(redact, this.#request)),
      context: {
        signal: this.#stop.signal,
        parentId: runId,
        background: outer.background,
        onAccepted: () => outer.onAccepted?.(runId),
        onQueued: () => deadline.pause(),
        onProgress(message, source) {
          recorder.noteActivity(source ? `${source}: ${message}` : message);
          outer.onProgress?.(message, source);
        },
      },
    };
  }
}
