import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { StopTimers } from '../../src/runs/turn/stop-timers.js';
import { EventTotals } from '../../src/runs/turn/event-totals.js';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

/** Plays `[second, event]` pairs, and gives the second at which the run is stopped, and why. */
function stopOf(timeline) {
  const start = Date.now();
  const totals = new EventTotals((text) => text, Infinity);
  const stops = [];
  const timers = new StopTimers(totals, 600, (error) => stops.push([(Date.now() - start) / 1000, error?.code]));
  for (const [second, event] of timeline) {
    vi.advanceTimersByTime(start + second * 1000 - Date.now());
    totals.add(event);
    timers.onOutput([event]);
  }
  vi.advanceTimersByTime(3_600_000);
  return stops[0];
}

const retries = (seconds, notice) => seconds.map((second) => [second, { type: 'retry', message: 'm', ...notice }]);
const work = (second) => [second, { type: 'working', label: 'thinking' }];
const verdict = (second) => [second, { type: 'verdict', ok: true, answer: 'a' }];

test.each([
  ['repeated 401s', retries([0, 0.5, 1.5, 3.5], { code: 'not_logged_in' }), [1.5, 'not_logged_in']],
  ['refused connections', retries([0, 2, 6, 14], { code: 'model_unreachable' }), [6, 'model_unreachable']],
  ['an announced wait of an hour', retries([1], { code: 'rate_limited', wait: 3_600_000 }), [1, 'rate_limited']],
  ['a server error with such a wait', retries([1], { wait: 3_600_000 }), [1, 'rate_limited']],
  ['a wait that is not announced', retries([1], { wait: 'unannounced' }), [66, 'rate_limited']],
  [
    'a spent quota',
    retries([0, 2, 6, 14, 30, 62], { code: 'rate_limited', wait: 'unannounced' }),
    [62, 'rate_limited'],
  ],
  [
    'one 429, then a slow answer',
    [...retries([0], { code: 'rate_limited', wait: 500 }), verdict(300)],
    [303, undefined],
  ],
  ['a usage limit', retries([1, 3], { code: 'rate_limited', quotaSpent: true }), [1, 'rate_limited']],
  ['a usage limit after work began', [work(1), ...retries([2], { quotaSpent: true })], [2, 'rate_limited']],
  ['one 429, then long work', [...retries([0], { wait: 'unannounced' }), work(5), verdict(300)], [303, undefined]],
  ['an outage after work began', [work(1), ...retries([2, 30, 500], { code: 'model_unreachable' })], [601, 'stalled']],
  ['work after what looked like the end', [verdict(1), work(2), verdict(100)], [103, undefined]],
])('%s', (_, timeline, expected) => expect(stopOf(timeline)).toEqual(expected));
