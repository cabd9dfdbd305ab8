import { asNumber, asObject, asString } from '../common/json.js';
import type { AgentEvent, Verdict } from './events.js';
import { failureCodeOf, isQuotaSpent } from './failure.js';

const AUTH_REQUIRED = -32000;
const RETRY_THOUGHT = /^\[Retry \d+\/\d+\] ([^]*?)\.? Retrying in (\d+)s\.{3}\s*$/;
const RESUMING_METHODS = ['session/load', 'session/resume'];

/** A JSON-RPC error in words. Its message is often only "Internal error", with the cause in its data. */
export function errorText(error: unknown): string {
  const { message, data } = asObject(error);
  const { details, message: inner, error: cause } = asObject(data);
  const parts = [message, data, details, inner, cause].flatMap((part) => asString(part)?.trim() || []);
  const informative = parts.filter((part) => parts.length === 1 || part !== 'Internal error');
  return [...new Set(informative)].join(': ') || 'The agent reported an error, and no reason.';
}

/** Gemini CLI reports a retry as one of the model's thoughts. */
export function retryInThought(text: string): AgentEvent[] | undefined {
  const [, message, seconds] = RETRY_THOUGHT.exec(text.slice(0, 4000)) ?? [];
  if (message === undefined) return undefined;
  const status = Number(/"code": ?([45]\d\d)\b/.exec(message)?.[1]) || undefined;
  const code = failureCodeOf(message, status);
  return [{ type: 'retry', message, code, wait: Number(seconds) * 1000, quotaSpent: isQuotaSpent(message) }];
}

/** The verdict for an error in reply to `method`. */
export function failedRequest(method: string, error: unknown): Verdict {
  const message = errorText(error);
  const number = asNumber(asObject(error).code) ?? 0;
  // Gemini CLI gives the HTTP status as the code, and OpenAI's client starts its message with it.
  const status = number >= 400 && number < 600 ? number : Number(/^([45]\d\d) /.exec(message)?.[1]) || undefined;
  const code =
    failureCodeOf(message, status) ??
    (number === AUTH_REQUIRED ? 'not_logged_in' : RESUMING_METHODS.includes(method) ? 'session_not_found' : undefined);
  return { ok: false, message, code };
}
