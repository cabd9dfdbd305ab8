import { setTimeout as sleep } from 'node:timers/promises';
import { HubError } from '../common/errors.js';
import { DEFAULT_TIMEOUT_MS } from '../config/provider-settings.js';
import type { CallContext, Hub } from '../hub/hub.js';
import { cancelled } from './cancelled.js';
import { withConnection } from './connection.js';
import { ProviderFailure } from './failure.js';
import type { ApiTarget, Attempt } from './types.js';

const MAX_ATTEMPTS = 3;
const FIRST_BACKOFF_MS = 500;

export interface TimeLimit {
  /** For one attempt. No further attempt starts once this long has passed in all. */
  timeoutMs?: number;
  /** The setting behind `timeoutMs`. */
  timeoutName: string;
}

/** The deadline, cancellation and retries of every request to an API. Throws only a HubError. */
export async function request<Result>(
  hub: Hub,
  target: ApiTarget,
  { timeoutMs = DEFAULT_TIMEOUT_MS, timeoutName }: TimeLimit,
  { signal, onProgress }: CallContext,
  use: (attempt: Attempt) => Promise<Result>,
): Promise<Result> {
  if (hub.refusal) throw hub.refusal;
  if (target.provider === 'openrouter' && !target.apiKey) {
    throw new HubError('not_logged_in', `${target.model} is on OpenRouter, which needs a key.`, target.keyHint);
  }
  const lastStart = performance.now() + timeoutMs;
  for (let attempt = 1; !signal.aborted; attempt++) {
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), timeoutMs);
    try {
      return await withConnection(hub.env, target, AbortSignal.any([signal, deadline.signal]), use);
    } catch (error) {
      if (signal.aborted as boolean) break;
      // The provider may bill for an attempt that timed out, so it is not repeated.
      if (deadline.signal.aborted) {
        const message = `${target.label} did not finish within ${timeoutMs} ms.`;
        throw new HubError('timeout', message, `Raise ${timeoutName}, or use a faster model.`);
      }
      const waitMs = attempt < MAX_ATTEMPTS ? retryWait(error, attempt) : undefined;
      if (waitMs === undefined || performance.now() + waitMs > lastStart) throw withRetryNotes(error, attempt);
      onProgress?.(`retrying in ${Math.ceil(waitMs / 1000)} s`, target.label);
      await sleep(waitMs, undefined, { signal }).catch(() => undefined);
    } finally {
      clearTimeout(timer);
    }
  }
  throw cancelled();
}

function retryWait(error: unknown, attempt: number): number | undefined {
  const backoff = FIRST_BACKOFF_MS * 2 ** (attempt - 1) * (0.5 + Math.random() / 2);
  if (error instanceof ProviderFailure) return error.retryable ? (error.retryAfterMs ?? backoff) : undefined;
  return error instanceof HubError && error.code === 'model_unreachable' ? backoff : undefined;
}

function withRetryNotes(error: unknown, attempts: number): unknown {
  if (!(error instanceof HubError)) return error;
  const waitMs = error instanceof ProviderFailure ? error.retryAfterMs : undefined;
  const tried = attempts > 1 ? `Gave up after ${attempts} attempts. ` : '';
  const wait = waitMs ? `Asked to wait ${Math.ceil(waitMs / 1000)} s. ` : '';
  return new HubError(error.code, tried + wait + error.message, error.remedy, error);
}
