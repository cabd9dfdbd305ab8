import { setMaxListeners } from 'node:events';
import { toErrorInfo } from '../common/errors.js';
import { redactDeep } from '../policy/redact.js';
import type { CallContext, Hub } from '../hub/hub.js';
import { Recorder } from '../records/recorder.js';
import type { RunKind, RunStatus } from '../records/types.js';

export interface Group {
  kind: Exclude<RunKind, 'run'>;
  /** The real path, if it is allowed. */
  cwd?: string;
  title: string;
  request: object;
}

/** Gives a comparison or a review a record of its own. `work` passes the context it gets on to its runs. */
export async function runGroup<Result extends { status: RunStatus }>(
  hub: Hub,
  { request, ...opening }: Group,
  context: CallContext,
  work: (context: CallContext, runId: string) => Promise<Result>,
): Promise<Result> {
  const recorder = new Recorder(hub, { ...opening, mode: 'read_only' }, request, context);
  const { runId } = recorder.record;
  recorder.update({ status: 'running', startedAt: new Date().toISOString() });
  setMaxListeners(0, recorder.signal);
  const inner: CallContext = {
    signal: recorder.signal,
    parentId: runId,
    background: context.background,
    onAccepted: () => context.onAccepted?.(runId),
    onProgress(message, source) {
      recorder.noteActivity(source ? `${source}: ${message}` : message);
      context.onProgress?.(message, source);
    },
  };
  try {
    const result = await work(inner, runId);
    await recorder.finish(result);
    return result;
  } catch (thrown) {
    const status: RunStatus = recorder.signal.aborted ? 'cancelled' : 'failed';
    const failure = { ok: false, runId, status, error: redactDeep(hub.redact, toErrorInfo(thrown)) };
    await recorder.finish(failure);
    throw thrown;
  }
}
