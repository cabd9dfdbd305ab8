import { appendFileSync, existsSync } from 'node:fs';
import { HubError, messageOf } from '../../common/errors.js';
import { writePrivateFile } from '../../common/files.js';
import { oneLine } from '../../common/text.js';
import { redactDeep } from '../../policy/redact.js';
import { thisProcess } from '../../process/process-table.js';
import type { CallContext, Hub } from '../hub.js';
import type { RunRecord, RunStatus, TimedEvent } from '../types.js';
import { newRunId, readRecord, runFile } from './store.js';

const TICK_MS = 250;
const TITLE_CHARS = 120;
const ACTIVITY_CHARS = 200;

type Opening = Pick<RunRecord, 'kind' | 'title' | 'cwd' | 'agent' | 'label' | 'model' | 'mode'>;

/**
 * Keeps the record of a run in progress, and relays a cancellation from the caller or from another process.
 * It can be found from the first `update` on. No method throws: a disk that is full costs the record, and `warning` says so.
 */
export class Recorder {
  readonly record: RunRecord;
  readonly signal: AbortSignal;
  warning: string | undefined;

  readonly #hub: Hub;
  readonly #stopWatching: () => void;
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
    if (context.parentId) this.#joinParent(context.parentId);

    const cancellation = new AbortController();
    const cancel = (): void => cancellation.abort(new HubError('cancelled', 'The run was cancelled.'));
    const ticker = setInterval(() => {
      if (existsSync(this.#file('cancel'))) cancel();
      this.#saveActivity();
    }, TICK_MS);
    context.signal.addEventListener('abort', cancel);
    if (context.signal.aborted) cancel();
    this.signal = cancellation.signal;
    this.#stopWatching = () => {
      clearInterval(ticker);
      context.signal.removeEventListener('abort', cancel);
    };
  }

  update(fields: Partial<RunRecord>): void {
    // Members add themselves to the stored record.
    const memberIds = this.record.kind === 'run' ? undefined : this.#stored(this.record.runId)?.memberIds;
    this.#write('record', JSON.stringify(Object.assign(this.record, fields, { memberIds })));
    // After the record, so that a process killed in between leaves no folder without one.
    if (this.#unsavedRequest)
      this.#write('request', JSON.stringify(redactDeep(this.#hub.redact, this.#unsavedRequest)));
    this.#unsavedRequest = undefined;
  }

  /** Saved on the next tick, since activity can change thousands of times a second. */
  noteActivity(activity: string): void {
    this.#activity = activity;
  }

  appendEvent(event: TimedEvent): void {
    this.#attempt(() => appendFileSync(this.#file('events'), `${JSON.stringify(event)}\n`, { mode: 0o600 }));
  }

  savePatch(patch: Buffer): void {
    this.#write('patch', patch);
  }

  /** The result goes first, so that a record that reads as ended has one. */
  finish(result: { status: RunStatus }, fields: Partial<RunRecord> = {}): Promise<void> {
    this.#stopWatching();
    this.#write('result', JSON.stringify(result));
    this.update({ ...fields, status: result.status, endedAt: new Date().toISOString(), activity: undefined });
    return Promise.resolve();
  }

  #saveActivity(): void {
    if (this.#activity === undefined) return;
    this.update({ activity: oneLine(this.#hub.redact(this.#activity), ACTIVITY_CHARS) });
    this.#activity = undefined;
  }

  #joinParent(parentId: string): void {
    const parent = this.#stored(parentId);
    if (!parent) return;
    const joined = { ...parent, memberIds: [...(parent.memberIds ?? []), this.record.runId] };
    this.#attempt(() =>
      writePrivateFile(runFile(this.#hub.settings.stateDir, parentId, 'record'), JSON.stringify(joined)),
    );
  }

  #stored(runId: string): RunRecord | undefined {
    return readRecord(this.#hub.settings.stateDir, runId);
  }

  #file(name: Parameters<typeof runFile>[2]): string {
    return runFile(this.#hub.settings.stateDir, this.record.runId, name);
  }

  #write(name: Parameters<typeof runFile>[2], content: string | Buffer): void {
    this.#attempt(() => writePrivateFile(this.#file(name), content));
  }

  #attempt(write: () => void): void {
    try {
      write();
    } catch (error) {
      this.warning ??= `The run record could not be saved, so agent_result may not find this run: ${messageOf(error)}`;
    }
  }
}
