import { expect, test } from 'vitest';
import { TERMINAL_TERMS } from '../../src/cli/vocabulary.js';
import { classifyFailure } from '../../src/common/classify-failure.js';
import { HubError, toErrorInfo } from '../../src/common/errors.js';
import { ProviderFailure } from '../../src/providers/failure.js';
import type { ApiTarget } from '../../src/providers/types.js';

const NOW = new Date(2027, 0, 1, 12, 0);
const after = (ms: number) => new Date(NOW.getTime() + ms).toISOString();
const HOUR = 3_600_000;

test.each([
  ['Rate limit reached. Please try again in 1.5s.', undefined, 'rate', after(1500)],
  ['Too many requests, retry in 1m30s', undefined, 'rate', after(90_000)],
  ['Please try again in 200ms.', 429, 'rate', after(200)],
  ['Quota exceeded for metric requests per minute', 429, 'rate', undefined],
  ['Quota exceeded. Check your plan and billing details.', undefined, 'quota', undefined],
  ["You've hit your usage limit. Try again in 2 days 1 hour 30 minutes.", undefined, 'quota', after(49.5 * HOUR)],
  ["You've hit your usage limit. Try again at 3:30 PM.", undefined, 'quota', after(3.5 * HOUR)],
  ["You've hit your limit · resets 12am", undefined, 'quota', after(12 * HOUR)],
  ['Usage limit. Try again in 999999999 days', undefined, 'quota', undefined],
  [
    'You have exhausted your capacity on this model. Your quota will reset after 3h30m0s.',
    429,
    'quota',
    after(3.5 * HOUR),
  ],
  ['You have exhausted your capacity on this model. Your quota will reset after 2s.', undefined, 'rate', after(2000)],
  ['Resource has been exhausted (e.g. check quota).', undefined, 'rate', undefined],
  ['Your project has exceeded its spending cap.', undefined, 'quota', undefined],
  ['Quota exceeded for metric: requests, limit: 0. Please retry in 5s.', 429, 'quota', after(5000)],
  ['Quota exceeded for metric: requests, limit: 10. Please retry in 5s.', 429, 'rate', after(5000)],
  ['insufficient_quota', 429, 'quota', undefined],
  ['', 402, 'quota', undefined],
  ['Try again in 5s', 401, 'auth', undefined],
  ['error sending request for url', undefined, 'network', undefined],
  ['No such model', 404, undefined, undefined],
])('%s (%s) is %s', (text, status, kind, retryAt) => {
  expect(classifyFailure({ text, status }, NOW)).toEqual({ kind, retryAt });
});

test('an announced wait beats the one in the text', () => {
  expect(classifyFailure({ text: 'Try again in 5s', status: 429, waitMs: HOUR }, NOW).retryAt).toBe(after(HOUR));
});

test("an API's empty wallet keeps its code, and its kind tells it from a rate limit", () => {
  const target = { baseUrl: 'http://127.0.0.1:1' } as ApiTarget;
  const failure = (code: string, headers = {}) =>
    toErrorInfo(new ProviderFailure(target, { error: { code } }, { status: 429, headers: new Headers(headers) }));
  expect(failure('insufficient_quota')).toMatchObject({ code: 'provider_error', kind: 'quota', retryAt: undefined });
  expect(failure('slow_down', { 'retry-after': '60' })).toMatchObject({
    code: 'rate_limited',
    kind: 'rate',
    retryAt: expect.any(String),
  });
});

test("a remedy names each front end's own arguments, and plain text stays as it is", () => {
  const timeout = new HubError('timeout', '');
  expect(toErrorInfo(timeout).hint).toBe('Continue with session_id, raise timeout_seconds, or use background.');
  expect(toErrorInfo(timeout, TERMINAL_TERMS).hint).toBe(
    'Continue with --session, raise --timeout, or use --background.',
  );
  expect(toErrorInfo(new HubError('git_failed', '', 'See session_id.ts.'), TERMINAL_TERMS).hint).toBe(
    'See session_id.ts.',
  );
});
