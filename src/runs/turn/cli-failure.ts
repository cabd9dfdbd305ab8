import { classifyFailure } from '../../common/classify-failure.js';
import { HubError } from '../../common/errors.js';
import type { FailureCode } from '../../parsers/events.js';

/** The error for a failure that a CLI reported. `rate_limited` covers a spent quota too, and its kind tells which. */
export function cliFailure(code: FailureCode, message: string, waitMs?: number): HubError {
  if (code !== 'rate_limited') return new HubError(code, message);
  const { kind, retryAt } = classifyFailure({ text: message, status: 429, waitMs });
  return new HubError(code, message, undefined, { kind, retryAt });
}
