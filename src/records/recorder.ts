import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { setAwakeTimer, startStopwatch, type AwakeTimer } from '../common/awake-time.js';
import { DURATIONS } from '../common/durations.js';
import { hasCode, HubError } from '../common/errors.js';
import { oneLine } from '../common/text.js';
import type { CallContext, Hub } from '../hub/hub.js';
import { redactDeep } from '../policy/redact.js';
import { startHeartbeat } from '../process/heartbeat.js';
import { thisProcess } from '../process/process-table.js';
import type { JournalEvent } from './journal.js';
import { RunWriter } from './run-writer.js';
import type { RunStatus } from './schemas.js';
import { newRunId, runFile, serializeOutcome } from './store.js';
import type { RunRecord } from './types.js';

const TICK_MS = 250;
const TITLE_CHARS = 120;
const ACTIVITY_CHARS = 200;

// When the disk refuses a finished run's files:
/** How long a foreground call waits for it before answering. */
const ANSWER_WITHIN_MS = 500;
/** How long a foreground process stays up for it. After that its record ends even without a result. */
const STAY_UP_MS = 10_000;
/** How long it is tried again. A job stays up all this time, since nobody else has its answer. */
const RETRY_FOR_MS = 24 * 3_600_000;
const MAX_RETRY_PAUSE_MS = 1000;

/** A workflow and its members always run in one process. */
const openRecorders = new Map<string, Recorder>();

/** Whether this process is still at work on that run. Its record may lag behind while the disk is full. */
export function isRecording(runId: string): boolean {
  return openRecorders.has(runId);
}

type Opening = Pick<RunRecord, 'kind' | 'title' | 'cwd' | 'agent' | 'label' | 'model' | 'mode'>;

/**
 * Keeps the record of a run in progress, and relays a cancellation from the caller or from another process.
 * It can be found from the first `update` on. No method throws: what the disk refuses is tried again, and `warning`
 * says so if `finish` returns before it is saved.
 */
export class Recorder {
  readonly record: RunRecord;
  readonly signal: AbortSignal;
  warning: string | undefined;

  readonly #hub: Hub;
  readonly #writer: RunWriter;
  readonly #parent: Recorder | undefined;
  readonly #stopWatching: () => void;
  readonly #stopHeartbeat: () => void;
  #overdue: AwakeTimer | undefined;
  #activity: string | undefined;
  #unsavedRequest: object | undefined;

  constructor(hub: Hub, opening: Opening, request: object, context: CallContext) {
    this.#hub = hub;
    this.record = {
      version: 1,
      runId: newRunId(),
      status: 'queued',
      ...opening,
      title: oneLine(hub.redact(opening.title), TITLE_CHARS),
      background: context.background ?? false,
      parentId: context.parentId,
      createdAt: new Date().toISOString(),
      owner: thisProcess(),
    };
    this.#unsavedRequest = request;
    const { runId } = this.record;
    this.#writer = new RunWriter(hub.settings.stateDir, runId);
    this.#stopHeartbeat = startHeartbeat(this.#file('record'));
    openRecorders.set(runId, this);
    this.#parent = openRecorders.get(context.parentId ?? '');
    this.#parent?.update({ memberIds: [...(this.#parent.record.memberIds ?? []), runId] });

    const cancellation = new AbortController();
    const cancel = (): void => cancellation.abort(new HubError('cancelled', 'The run was cancelled.'));
    // A workflow's deadline is no cancellation, and its members say so.
    const relay = (): void =>
      hasCode(context.signal.reason, 'timeout') ? cancellation.abort(context.signal.reason) : cancel();
    const ticker = setInterval(() => {
      if (existsSync(this.#file('cancel'))) cancel();
      this.#writer.retry();
      this.#saveActivity();
    }, TICK_MS);
    context.signal.addEventListener('abort', relay);
    if (context.signal.aborted) relay();
    this.signal = cancellation.signal;
    this.#stopWatching = () => {
      clearInterval(ticker);
      this.#overdue?.clear();
      this.#stopHeartbeat();
      openRecorders.delete(runId);
      context.signal.removeEventListener('abort', relay);
    };
  }

  update(fields: Partial<RunRecord>): void {
    if ('deadline' in fields) this.#fallSilentAfter(fields.deadline);
    this.#writer.write('record', JSON.stringify(Object.assign(this.record, fields)));
    // After the record, so that a process killed in between leaves no folder without one.
    if (this.#unsavedRequest)
      this.#writer.write('request', JSON.stringify(redactDeep(this.#hub.redact, this.#unsavedRequest)));
    this.#unsavedRequest = undefined;
  }

  /** Saved on the next tick, since activity can change thousands of times a second. */
  noteActivity(activity: string): void {
    this.#activity = activity;
  }

  /** Journals an event under this run's label, here and in its workflow. */
  appendEvent(event: JournalEvent): void {
    const entry = { ...event, member: event.member ?? this.#hub.redact(this.record.label ?? '') };
    this.#writer.append('events', entry);
    this.#parent?.appendEvent(entry);
  }

  /** Saves the request anew, once more secrets are known than when it was first saved. */
  replaceRequest(redacted: object): void {
    this.#writer.write('request', JSON.stringify(redacted));
  }

  /** `step` must be redacted. */
  appendStep(step: object): void {
    this.#writer.append('steps', { ...step, at: new Date().toISOString() });
  }

  savePatch(patch: Buffer): void {
    this.#writer.write('patch', patch);
  }

  /** A job waits here until all is saved. A foreground call goes on soon, and the saving continues behind it. */
  async finish(outcome: { kind: string; status: RunStatus }, fields: Partial<RunRecord> = {}): Promise<void> {
    this.#stopWatching();
    this.#writer.write('result', serializeOutcome(outcome));
    const ending = { ...fields, status: outcome.status, endedAt: new Date().toISOString(), activity: undefined };
    // A run that nobody could ever find is worth no wait.
    const isAwaited = this.#writer.hasRecord;
    const saving = this.#saveEnding(ending, isAwaited);
    if (isAwaited) {
      await (this.record.background
        ? saving
        : Promise.race([saving, sleep(ANSWER_WITHIN_MS, undefined, { ref: false })]));
    }
    if (this.#writer.isSaved) return;
    this.warning = `The run record could not be saved yet, so agent_result may not have this run: ${this.#writer.problem}`;
  }

  /** The record ends after the result is saved, so that a record that reads as ended has one. */
  async #saveEnding(ending: Partial<RunRecord>, isAwaited: boolean): Promise<void> {
    const { background } = this.record;
    const elapsedMs = startStopwatch();
    const stopHeartbeat = startHeartbeat(this.#file('record'));
    for (let pauseMs = 25; ; pauseMs = Math.min(pauseMs * 2, MAX_RETRY_PAUSE_MS)) {
      this.#writer.retry();
      const isEarly = elapsedMs() < STAY_UP_MS;
      const waitsForResult = this.#writer.isUnsaved('result') && (background || isEarly);
      if (!waitsForResult && this.record.endedAt === undefined) this.update(ending);
      const givesUp = this.#writer.hasRecord ? elapsedMs() > RETRY_FOR_MS : !isEarly;
      if (this.#writer.isSaved || givesUp) break;
      await sleep(pauseMs, undefined, { ref: isAwaited && (background || isEarly) });
    }
    stopHeartbeat();
  }

  /** A run that is stuck long past its deadline must not look alive, or no reader would ever end it. */
  #fallSilentAfter(deadline: string | undefined): void {
    this.#overdue?.clear();
    if (deadline === undefined) return;
    const timeoutMs = Date.parse(deadline) - Date.now();
    this.#overdue = setAwakeTimer(this.#stopHeartbeat, timeoutMs + DURATIONS.overdue);
  }

  #saveActivity(): void {
    if (this.#activity === undefined) return;
    this.update({ activity: oneLine(this.#hub.redact(this.#activity), ACTIVITY_CHARS) });
    this.#activity = undefined;
  }

  #file(name: Parameters<typeof runFile>[2]): string {
    return runFile(this.#hub.settings.stateDir, this.record.runId, name);
  }
}
