import { expect, test } from 'vitest';
import { createCopilotParser, usageInHistory } from '../../src/parsers/copilot.js';
import { cliFailure } from '../../src/runs/turn/cli-failure.js';

function verdictOf(events, exitCode = 0) {
  const parser = createCopilotParser('id');
  for (const [type, data] of events) parser.event({ type, data });
  return parser.event({ type: 'result', exitCode }).at(-1);
}

test('the answer leaves out narration, and the text of a request that broke off', () => {
  const said = (text) => [['model.call_start'], ['assistant.message_delta', { deltaContent: text }]];
  const narrated = [...said('Looking.'), ['assistant.message', { content: 'Looking.' }], ['tool.execution_start', {}]];
  expect(verdictOf(narrated)).toMatchObject({ answer: '' });
  const retried = [
    ...said('Hal'),
    ['model.call_failure', {}],
    ...said('Whole.'),
    ['assistant.message', { content: 'Whole.' }],
  ];
  expect(verdictOf([...narrated, ...retried])).toMatchObject({ answer: 'Whole.' });
});

test.each([
  [{ errorType: 'quota', errorCode: 'billing_not_configured' }, 'quota'],
  [{ errorType: 'query', statusCode: 402 }, 'quota'],
  [{ errorType: 'rate_limit', errorCode: 'user_weekly_rate_limited', statusCode: 429 }, 'quota'],
  [{ errorType: 'rate_limit', errorCode: 'user_model_rate_limited', statusCode: 429 }, 'rate'],
  [{ errorType: 'authentication' }, 'auth'],
])('the error %j is of the kind %s', (error, kind) => {
  const { code, message } = verdictOf([['session.error', { ...error, message: 'Sorry.' }]], 1);
  expect(cliFailure(code, message).kind).toBe(kind);
});

test("a history's usage is split by model, and takes nothing from what was said or half written", () => {
  const record = (model, type = 'session.usage_record') =>
    JSON.stringify({
      type,
      data: { content: 'session.usage_record', usage: { model, inputTokens: 10, outputTokens: 2 } },
    });
  const history = [record('a'), record('b'), record('a'), record('a', 'user.message'), record('a').slice(0, -5)];
  expect(usageInHistory(history.join('\n'))).toMatchObject({ inputTokens: 30, byModel: { a: { outputTokens: 4 } } });
  expect(usageInHistory('')).toBeUndefined();
});

test.each([
  ['  Failed to fetch OAuth user login (401): GitHub returned: Bad credentials', 'not_logged_in'],
  ['  Saved sign-in could not be read from credential storage. Once storage is accessible, retry', 'not_logged_in'],
  ['  Failed to fetch OAuth user login (503): Service Unavailable', 'model_unreachable'],
])('"%s" on stderr is %s', (line, code) => {
  expect(createCopilotParser().stderrLine(line)).toMatchObject([{ ok: false, code }]);
});
