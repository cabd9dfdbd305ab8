import { expect, onTestFinished, test, vi } from 'vitest';
import { startProgress } from '../../src/tools/progress.js';

test('progress goes out on activity, is throttled, and never pauses for 15 s', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const sent = [];
  const progress = startProgress(
    (count, message) => sent.push([count, message]),
    (text) => text,
  );

  progress.report('starting', 'codex');
  for (let step = 0; step < 100; step++) progress.report(`step ${step}`, 'opencode');
  vi.advanceTimersByTime(14_999);
  progress.stop();
  vi.advanceTimersByTime(60_000);

  expect(sent).toEqual([
    [1, 'codex: starting (0 s)'],
    [2, 'codex: starting | opencode: step 99 (0 s)'],
    [3, 'codex: starting | opencode: step 99 (10 s)'],
  ]);
});
