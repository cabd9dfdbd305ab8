import { classifyFailure, namesSpentAllowance } from '../common/classify-failure.js';
import { DURATIONS } from '../common/durations.js';
import type { FailureCode } from './events.js';

const LOST_SESSION = /no rollout found|session not found|no conversation found/i;
const CODE_BY_KIND = {
  quota: 'rate_limited',
  rate: 'rate_limited',
  auth: 'not_logged_in',
  network: 'model_unreachable',
} as const;

/** The error code for what a CLI said of its failure. */
export function failureCodeOf(text: string, status?: number): FailureCode | undefined {
  const { kind } = classifyFailure({ text, status });
  if (status === undefined && LOST_SESSION.test(text)) return 'session_not_found';
  return kind && CODE_BY_KIND[kind];
}

/** Whether an allowance is used up for longer than any retry waits. */
export function isQuotaSpent(text: string, now: Date = new Date()): boolean {
  const { retryAt } = classifyFailure({ text }, now);
  const endsSoon = retryAt !== undefined && Date.parse(retryAt) - now.getTime() <= DURATIONS.retryWait;
  return namesSpentAllowance(text) && !endsSoon;
}
