import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createAcpParser } from '../../src/parsers/acp.js';
import { EventTotals } from '../../src/runs/turn/event-totals.js';

const FOLDER = new URL('../../fixtures/streams/acp/', import.meta.url);
const answer = (text) => ({ ok: true, answer: text });
const failure = (text, code?) => ({ ok: false, message: expect.stringContaining(text), ...(code && { code }) });
const tokens = (calls) => ({ inputTokens: 100 * calls, cachedInputTokens: 0, outputTokens: 20 * calls });

function totalsOf(lines) {
  const [parser, totals] = [createAcpParser('/repo'), new EventTotals((text) => text, Infinity)];
  for (const { from, message } of lines)
    for (const event of from === 'client' ? parser.sent(message) : parser.event(message)) totals.add(event);
  return totals;
}

const recording = (name) =>
  readFileSync(new URL(`${name}.jsonl`, FOLDER), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

/** A turn in which the agent sends `updates`, and then `reply`. */
const turn = (updates, reply) =>
  totalsOf([
    { from: 'client', message: { id: 0, method: 'session/new' } },
    { message: { id: 0, result: { sessionId: 's' } } },
    { from: 'client', message: { id: 1, method: 'session/prompt' } },
    ...updates.map(({ sessionId = 's', ...update }) => ({
      message: { method: 'session/update', params: { sessionId, update } },
    })),
    { message: { id: 1, ...reply } },
  ]);
const says = (text) => ({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });
const ends = (stopReason, usage?) => ({ result: { stopReason, usage } });

const EXPECTED = {
  'qwen-read-success': { verdict: answer('a.txt holds the word alpha.'), model: 'mock', usage: tokens(2) },
  'qwen-logged-out': { verdict: failure('Authentication required', 'not_logged_in'), hasWork: false },
  'opencode-read-success': {
    verdict: answer('a.txt holds the word alpha.'),
    model: 'mock/model',
    usage: { ...tokens(1), costUsd: 0.00028 },
  },
  'opencode-cancel': { verdict: failure('cancelled'), lastText: 'partial' },
  'gemini-load': { verdict: answer('third answer'), model: 'gemini-2.5-pro', usage: tokens(1) },
  'gemini-rejected': { verdict: answer('The write was refused.'), denials: new Set(['edit /repo/b.txt']) },
  'gemini-auth-401': { verdict: failure('Invalid API key', 'not_logged_in'), hasWork: false },
  'copilot-rejected': { verdict: answer(''), denials: new Set(['edit /repo/b.txt']), lastText: 'I will write it.' },
  'copilot-auth-401': { verdict: failure('Authentication failed', 'not_logged_in'), hasWork: false },
};

test.each(readdirSync(FOLDER).flatMap((name) => /(.*)\.jsonl$/.exec(name)?.[1] ?? []))('%s', (name) => {
  expect(totalsOf(recording(name))).toMatchObject(EXPECTED[name]);
});

test.each([
  ['max_tokens', { ...answer('Half'), cut: true }],
  ['refusal', failure('refused')],
  ['max_turn_requests', failure('limit of requests')],
  ['constructor', failure('"constructor"')],
])('the stop reason %s keeps the text', (reason, verdict) => {
  expect(turn([says('Ha'), says('lf')], ends(reason))).toMatchObject({ verdict, lastText: 'Half' });
});

test.each([
  [{ code: -32603, message: 'Internal error', data: { details: '401 Bad key' } }, '401 Bad key', 'not_logged_in'],
  [{ code: 429, message: 'Slow down' }, 'Slow down', 'rate_limited'],
  [{ code: -32000, message: 'You have hit your usage limit' }, 'usage limit', 'rate_limited'],
  [{ code: -32603, message: 'Internal error' }, 'Internal error', undefined],
])('the error %j is classified', (error, text, code) => {
  expect(turn([], { error }).verdict).toEqual(failure(text, code));
});

test("a model's answer may start like an error, and a sub-agent's text is no part of it", () => {
  const text = 'Error: 401 Unauthorized means that the key is wrong.';
  const updates = [says(text), { ...says('Sub-agent'), sessionId: 'other' }];
  expect(turn(updates, ends('end_turn', tokens(1))).verdict).toEqual(answer(text));
  expect(turn([says('Error: one'), says(' two')], ends('end_turn')).verdict).toEqual(answer('Error: one two'));
});

test("Copilot CLI's error is no answer, also after a model has responded", () => {
  const lines = JSON.stringify(recording('copilot-rejected')).replace(
    'Info: Operation cancelled by user',
    'Error: 400 Bad',
  );
  expect(totalsOf(JSON.parse(lines))).toMatchObject({ verdict: failure('400 Bad'), usage: tokens(1) });
});

test('a retry that is told as a thought is no work', () => {
  const text = '[Retry 1/10] {"error":{"message":"Slow down","code":429}}. Retrying in 6s...';
  expect(turn([{ ...says(text), sessionUpdate: 'agent_thought_chunk' }], { id: 7 })).toMatchObject({
    hasWork: false,
    lastRetry: { code: 'rate_limited', wait: 6000 },
  });
});

test('cached tokens and thoughts are counted once, whether or not the agent includes them', () => {
  const parts = { cachedReadTokens: 60, thoughtTokens: 5, totalTokens: 120 };
  for (const counts of [tokens(1), { inputTokens: 40, outputTokens: 15 }])
    expect(turn([], ends('end_turn', { ...counts, ...parts })).usage).toEqual({ ...tokens(1), cachedInputTokens: 60 });
});

test('no value in place of a field makes the parser throw', () => {
  const lines = ['gemini-rejected', 'qwen-read-success'].flatMap(recording);
  const property = fc.property(fc.nat(40), fc.jsonValue(), (skipped, value) => {
    const damaged = lines.map(({ from, message }) => {
      let seen = 0;
      return { from, message: JSON.parse(JSON.stringify(message), (_, own) => (seen++ === skipped ? value : own)) };
    });
    expect(() => totalsOf(damaged)).not.toThrow();
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});
