import { classifyFailure } from '../../common/classify-failure.js';
import { HubError } from '../../common/errors.js';
import type { FailureCode, RetryNotice } from '../../parsers/events.js';

const QUOTA_HINT = 'Wait for the allowance to reset, add credit, or use another agent or model.';

/** The error for a failure that a CLI reported. `rate_limited` covers a spent quota too, and its kind tells which. */
export function cliFailure(code: FailureCode, message: string, waitMs?: number): HubError {
  if (code !== 'rate_limited') return new HubError(code, message);
  const { kind, retryAt } = classifyFailure({ text: message, status: 429, waitMs });
  return new HubError(code, message, kind === 'quota' ? QUOTA_HINT : undefined, { kind, retryAt });
}

/** A run that ran out of time while its CLI was retrying keeps its code, and gets the kind of what held it up. */
export function withRetryCause(stoppedBy: HubError, retry: RetryNotice | undefined): HubError {
  if (!retry?.code || !['timeout', 'stalled'].includes(stoppedBy.code)) return stoppedBy;
  const { kind, remedy } = cliFailure(retry.code, retry.message);
  return new HubError(stoppedBy.code, stoppedBy.message, [...remedy, ' ', ...stoppedBy.remedy], { kind });
}
