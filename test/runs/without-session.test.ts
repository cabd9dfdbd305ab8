import { expect, test } from 'vitest';
import { HubError, toFailure, wordFailure } from '../../src/common/errors.js';
import { buildOutcome } from '../../src/runs/turn/build-outcome.js';
import { withRetryCause } from '../../src/runs/turn/cli-failure.js';
import { EventTotals } from '../../src/runs/turn/event-totals.js';

function hintOf(error: HubError, sessionId?: string) {
  const { failure } = buildOutcome({
    facts: { agent: 'codex', runId: 'run', cwd: '', mode: 'read_only', warnings: [], sessionId },
    totals: new EventTotals(String, Infinity),
    failure: toFailure(error),
    redact: String,
  });
  return wordFailure(failure!).hint;
}

test.each(['cancelled', 'interrupted', 'stalled', 'timeout'] as const)(
  'the hint for %s names a session only if there is one',
  (code) => {
    expect(hintOf(new HubError(code, ''), 'id')).toContain('Continue with session_id');
    expect(hintOf(new HubError(code, ''))).toMatch(/^(?:Start the task again|Raise timeout_seconds)/);
  },
);

test('advice about what held the run up is kept', () => {
  const error = withRetryCause(new HubError('timeout', ''), { message: '', code: 'model_unreachable' });
  expect(hintOf(error)).toMatch(/^Check the network.*URL\. Raise timeout_seconds, or use background\.$/);
});
