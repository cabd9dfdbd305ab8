import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { LLMock } from '@copilotkit/aimock';
import OpenAI from 'openai';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { ADVICE_SCHEMA } from '../../src/advice/advisor/advice.js';
import { embedTexts } from '../../src/providers/api.js';
import { ask } from '../../src/providers/ask.js';
import { MAX_REPLY_BYTES } from '../../src/providers/connection.js';
import { createHub } from '../../src/hub/hub.js';
import { readLedger } from '../../src/records/spend/ledger.js';
import { completion, failure, MADE_UP_KEY, ollamaReply, startStub, type StubReply } from '../support/stub-api.js';

const PROVIDERS = ['openai-compatible', 'openrouter', 'anthropic', 'ollama'];
const AT_ONCE = { 'retry-after-ms': '1' };

function client(provider: string, baseUrl: string, { env = {}, ...fields }: any = {}) {
  const stateDir = mkdtempSync(join(tmpdir(), 'hub-'));
  onTestFinished(() => rmSync(stateDir, { recursive: true }));
  const hub = createHub({ AGENT_STATE_DIR: stateDir, ...env });
  const target = {
    kind: 'api',
    provider,
    baseUrl,
    model: 'm',
    label: 'm',
    apiKey: 'own-key',
    keyHint: 'Check KEY.',
    ...fields,
  };
  const send = ({ content = 'hello', signal = new AbortController().signal, ...rest }: any = {}) => {
    const limitNames = { maxTokens: 'THE_CAP', timeoutMs: 'THE_TIMEOUT' };
    const question = { system: 'sys', messages: [{ role: 'user', content }], maxTokens: 8000, limitNames, ...rest };
    return ask(target, question, { hub, signal, agentsAllowed: false });
  };
  return Object.assign(send, { hub, target });
}

const sse = (...events: any[]) =>
  events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join('');
const SSE = { 'content-type': 'text/event-stream' };
const OPENING = sse(
  {
    type: 'message_start',
    message: {
      usage: { input_tokens: 4, cache_read_input_tokens: 20, cache_creation_input_tokens: 100, output_tokens: 1 },
    },
  },
  { type: 'content_block_delta', delta: { type: 'thinking_delta', thinking: 'hmm' } },
  { type: 'content_block_delta', delta: { type: 'text_delta', text: 'Hi' } },
  { type: 'content_block_start', content_block: { type: 'text', text: ' there' } },
);
const messageStream = (stop_reason = 'end_turn'): StubReply => ({
  headers: SSE,
  body: `: comment\n\n${OPENING}${sse({ type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: 9, input_tokens: null } })}`,
});
const hello = (provider: string) =>
  provider === 'anthropic' ? messageStream() : provider === 'ollama' ? ollamaReply('Hi there') : completion('Hi there');

describe.each(PROVIDERS)('%s', (provider) => {
  test("answers against aimock, and passes on aimock's errors", async () => {
    const mock = new LLMock({ port: 0, host: '127.0.0.1' });
    mock.onMessage('hello', { content: 'Hi from aimock', reasoning: 'Pondering' });
    await mock.start();
    onTestFinished(() => mock.stop());
    const send = client(provider, provider === 'openrouter' ? `${mock.url}/api/v1` : mock.url);
    const answer = await send();
    expect(answer.error).toBeUndefined();
    expect(answer.text).toBe('Hi from aimock');
    mock.nextRequestError(401, { message: 'Bad key' });
    expect((await send()).error).toMatchObject({ code: 'not_logged_in', message: expect.stringContaining('Bad key') });

    // Anthropic has no embeddings, and aimock answers Ollama's /api/embed in the shape of an older route.
    if (provider === 'anthropic' || provider === 'ollama') return;
    const context = { signal: new AbortController().signal };
    const { vectors } = await embedTexts(
      send.hub,
      { ...send.target, baseUrl: mock.url },
      ['a', 'b'],
      { timeoutName: 'T' },
      context,
    );
    expect(vectors).toHaveLength(2);
    expect(vectors[0]).not.toEqual(vectors[1]);
  });

  test('sends its own key and no ambient header, redacts both ways, and logs the call', async () => {
    const ambient = {
      OPENAI_API_KEY: 'ambient',
      OPENAI_ORG_ID: 'ambient',
      ANTHROPIC_API_KEY: 'ambient',
      ANTHROPIC_AUTH_TOKEN: 'ambient',
    };
    const custom = { OPENAI_CUSTOM_HEADERS: 'Authorization: ambient', ANTHROPIC_CUSTOM_HEADERS: 'X-Team: ambient' };
    const [stub, other] = [await startStub(hello(provider)), await startStub(hello(provider))];
    const urls = { OPENAI_BASE_URL: other.url, ANTHROPIC_BASE_URL: other.url };
    for (const [name, value] of Object.entries({ ...ambient, ...custom, ...urls })) vi.stubEnv(name, value);
    onTestFinished(() => void vi.unstubAllEnvs());

    const send = client(provider, stub.url, { env: { HTTP_PROXY: other.url } });
    expect((await send({ content: `key ${MADE_UP_KEY}` })).text).toBe('Hi there');
    expect(stub.requests[0].headers.authorization).toBe('Bearer own-key');
    expect(JSON.stringify(stub.requests)).not.toMatch(/ambient|temperature|sk-proj/);
    expect(stub.requests[0].said).toContain('key [REDACTED]');
    expect(other.requests).toEqual([]);
    expect(readLedger(send.hub.settings.stateDir)).toMatchObject([{ version: 1, provider, model: 'm' }]);

    stub.play(failure(401, { message: `Wrong key ${MADE_UP_KEY}` }));
    expect((await send()).error).toMatchObject({
      message: expect.stringContaining('Wrong key [REDACTED]'),
      hint: 'Check KEY.',
    });
    stub.play({ status: 307, headers: { location: other.url } });
    expect((await send()).error?.hint).toMatch(/redirect/);
    expect(other.requests).toEqual([]);

    // Control: left to itself, an SDK does send what the environment holds.
    await new OpenAI({ apiKey: 'own-key', baseURL: other.url }).post('/');
    expect(other.requests[0].headers).toMatchObject({ authorization: 'ambient', 'openai-organization': 'ambient' });

    stub.play(hello(provider));
    const keyless = await client(provider, stub.url, { apiKey: undefined })();
    if (provider === 'openrouter') expect([keyless.error?.code, stub.requests]).toEqual(['not_logged_in', []]);
    else expect(Object.keys(stub.requests[0].headers).join()).not.toMatch(/authorization|api-key/);
  });

  test('takes a base URL with or without a slash or /v1', async () => {
    const stub = await startStub(hello(provider));
    const path = { anthropic: '/v1/messages', ollama: '/api/chat' }[provider] ?? '/v1/chat/completions';
    for (const suffix of ['', '/', '/v1', '/v1/', path]) await client(provider, stub.url + suffix)();
    expect(stub.requests.map((request) => request.path)).toEqual(Array(5).fill(path));
  });

  test('ends at the deadline or on cancellation, before or after the headers, and does not retry', async () => {
    const stub = await startStub();
    const send = client(provider, stub.url);
    const stall = (response: any) => response.writeHead(200, SSE).write(OPENING);
    for (const raw of [() => undefined, stall]) {
      stub.play({ raw });
      const answer = await send({ timeoutMs: provider === 'anthropic' && raw === stall ? 3000 : 300 });
      expect(answer.error).toMatchObject({ code: 'timeout', hint: expect.stringContaining('THE_TIMEOUT') });
      expect(stub.requests.length).toBeLessThanOrEqual(1);
      if (provider === 'anthropic' && raw === stall) expect(answer.text).toBe('Hi there');
    }
    for (const reply of [{ raw: stall }, failure(429, 'slow down', { 'retry-after': '50' })]) {
      const cancel = new AbortController();
      stub.play(() => (setTimeout(() => cancel.abort(), 50), reply));
      expect((await send({ signal: cancel.signal })).error?.code).toBe('cancelled');
      expect(stub.requests).toHaveLength(1);
    }
  });

  test('drops structured output when it is refused, and names a reply that is none', async () => {
    const stub = await startStub(failure(400, { message: 'This response format is unavailable' }), hello(provider));
    const send = client(provider, stub.url);
    expect((await send({ schema: ADVICE_SCHEMA })).text).toBe('Hi there');
    expect(stub.requests.map(({ body }) => JSON.stringify(body).includes('need_more'))).toEqual([true, false]);
    for (const body of ['<html>Sign in</html>', '', '{"choices": [', {}]) {
      stub.play({ body });
      expect((await send()).error).toMatchObject({
        code: 'provider_error',
        message: expect.stringContaining("other than the API's reply"),
      });
    }
  });
});

describe('retries', () => {
  const dropped: StubReply = { raw: (response) => response.destroy() };
  test.each<[string, StubReply]>([
    ...[408, 409, 429, 500, 529].map((status): [string, StubReply] => [
      `HTTP ${status}`,
      failure(status, 'busy', AT_ONCE),
    ]),
    ['402 with Retry-After', failure(402, 'busy', { 'retry-after': '0' })],
    ['a date in Retry-After', failure(503, 'busy', { 'retry-after': new Date(0).toUTCString() })],
    ['retry-after-ms before Retry-After', failure(429, 'busy', { ...AT_ONCE, 'retry-after': '9999' })],
    ['a dropped connection', dropped],
    ['502 inside HTTP 200', failure(200, { code: 502, message: 'model down' })],
  ])('%s is tried again', async (_, reply) => {
    const stub = await startStub(reply, completion('ok'));
    expect((await client('openrouter', stub.url)()).text).toBe('ok');
  });

  test.each<[StubReply, string, number, RegExp]>([
    [failure(500, 'boom', AT_ONCE), 'provider_error', 3, /after 3 attempts.*HTTP 500: boom/],
    [dropped, 'model_unreachable', 3, /connection to 127/],
    [failure(429, 'slow', { 'retry-after': '3600' }), 'rate_limited', 1, /wait 3600 s/],
    [failure(429, { type: 'insufficient_quota', message: 'x' }), 'provider_error', 1, /out of credit/],
    [failure(429, { code: 'credit_balance_exhausted', message: 'x' }), 'provider_error', 1, /out of credit/],
    [
      failure(429, { message: 'x', details: { error_code: 'enforced_spend_limit_reached' } }),
      'provider_error',
      1,
      /out of credit/,
    ],
    [failure(400, { message: 'Your credit balance is too low' }), 'provider_error', 1, /out of credit/],
    [failure(402, 'x'), 'provider_error', 1, /out of credit/],
    [failure(403, 'flagged'), 'provider_error', 1, /moderation/],
    [failure(404, { message: 'No endpoints found for m' }), 'provider_error', 1, /No endpoints found.*retire/],
    [failure(400, { message: 'm is not a valid model ID' }), 'provider_error', 1, /not a valid model ID/],
    [failure(413, 'big'), 'input_too_long', 1, /Send less/],
    [
      failure(200, { code: 403, message: 'Provider returned error', metadata: { raw: 'policy' } }),
      'provider_error',
      1,
      /inside HTTP 200.*policy/,
    ],
    [completion('', { finish: 'length' }), 'empty_answer', 1, /cap of 8000.*THE_CAP/],
    [completion('<think>not done', { finish: 'length' }), 'empty_answer', 1, /THE_CAP/],
    [completion(null, { message: { refusal: 'No.' } }), 'provider_error', 1, /refused: No/],
    [completion('half', { finish: 'content_filter' }), 'provider_error', 1, /content_filter/],
    [{ body: 'x'.repeat(MAX_REPLY_BYTES + 1) }, 'provider_error', 1, /more than \d+ bytes/],
  ])('failure %# is reported as what it is', async (reply, code, requests, words) => {
    const stub = await startStub(reply);
    const { error } = await client('openrouter', stub.url)();
    expect([error?.code, stub.requests.length]).toEqual([code, requests]);
    expect(`${error?.message} ${error?.hint}`).toMatch(words);
  });
});

test.each([
  ['Your plan has lapsed.', 'auth'],
  ['Your input was flagged by moderation.', 'other'],
])('a 403 that says %j is of the kind %s', async (message, kind) => {
  const stub = await startStub({ status: 403, body: { error: { message } } });
  expect((await client('openrouter', stub.url)()).error).toMatchObject({ code: 'provider_error', kind });
});

test('Chat Completions: cap field, thinking, cost and unusual paths', async () => {
  const refused = { status: 422, body: { detail: [{ type: 'extra_forbidden', loc: ['max_completion_tokens'] }] } };
  const stub = await startStub(refused, completion('part', { finish: 'length', cost: 0.002 }));
  const send = client('openai-compatible', stub.url, { usualTokenParam: 'max_completion_tokens' });
  expect(await send({ temperature: 0 })).toMatchObject({
    text: 'part',
    incomplete: expect.stringContaining('THE_CAP'),
    usage: { inputTokens: 10, outputTokens: 5, costUsd: 0.002 },
  });
  const caps = stub.requests.map(({ body }) => [body.max_completion_tokens, body.max_tokens, body.temperature]);
  expect(caps).toEqual([
    [8000, undefined, 0],
    [undefined, 8000, 0],
  ]);
  stub.play(refused, completion('ok'));
  expect((await client('openai-compatible', stub.url, { tokenParam: 'max_completion_tokens' })()).error).toBeDefined();

  const blocks = [
    { type: 'thinking', thinking: [{ type: 'text', text: 'why' }] },
    { type: 'text', text: 'ok' },
  ];
  for (const reply of [
    completion('ok', { message: { reasoning_content: 'why' } }),
    completion('ok', { message: { reasoning: 'why' } }),
    completion('why\n</think>\nok'),
    completion(blocks),
  ]) {
    stub.play(reply);
    const answer = await send();
    expect([answer.text, answer.thinking, answer.usage?.costUsd]).toEqual(['ok', 'why', undefined]);
  }

  stub.play(({ path }) => (path.includes('/v1/') ? completion('ok') : { status: 404, body: 'Not Found' }));
  expect((await client('openai-compatible', `${stub.url}/openai?api-version=1`)()).text).toBe('ok');
  expect(stub.requests.map(({ path }) => path)).toEqual([
    '/openai/chat/completions?api-version=1',
    '/openai/v1/chat/completions?api-version=1',
  ]);
});

test('Anthropic: blocks, usage, stop reasons and errors in the stream', async () => {
  const overloaded = {
    headers: SSE,
    body: OPENING + sse({ type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } }),
  };
  const stub = await startStub(messageStream());
  const send = client('anthropic', stub.url);
  expect(await send({ temperature: 0.2, maxTokens: 32_000 })).toMatchObject({
    text: 'Hi there',
    thinking: 'hmm',
    usage: { inputTokens: 124, cachedInputTokens: 20, outputTokens: 9 },
    warnings: [expect.stringContaining('temperature')],
  });
  expect(stub.requests[0].body).toEqual({
    model: 'm',
    system: 'sys',
    messages: [{ role: 'user', content: 'hello' }],
    max_tokens: 32_000,
    stream: true,
  });

  const ends = {
    stop_sequence: 'whole',
    max_tokens: 'cut',
    model_context_window_exceeded: 'cut',
    pause_turn: 'cut',
    tool_use: 'cut',
    novel: 'cut',
    refusal: 'failed',
    schema_enforcement_failed: 'failed',
  };
  for (const [reason, expected] of Object.entries(ends)) {
    stub.play(messageStream(reason));
    const { error, incomplete, text } = await send();
    expect([reason, error ? 'failed' : incomplete ? 'cut' : 'whole', text]).toEqual([reason, expected, 'Hi there']);
  }
  stub.play(overloaded, messageStream());
  expect(await send()).toMatchObject({ text: 'Hi there', error: undefined, usage: { inputTokens: 248 } });
  stub.play({ headers: SSE, body: OPENING }, failure(400, 'no'));
  expect(await send()).toMatchObject({ text: 'Hi there', error: { code: 'provider_error' } });
  stub.play({ body: { content: [{ type: 'text', text: 'whole' }], stop_reason: 'end_turn' } });
  expect(await send()).toMatchObject({ text: 'whole', error: undefined });
});

test('Ollama: the window, cut prompts, thinking and errors after a 200', async () => {
  const long = 'some word '.repeat(4000);
  const stub = await startStub(
    ollamaReply('', { message: { content: 'ok', thinking: 'why' }, prompt_eval_count: 8100 }),
  );
  const send = client('ollama', stub.url);
  expect(await send({ content: long })).toMatchObject({ text: 'ok', thinking: 'why', error: undefined });
  expect(stub.requests[0].body).toMatchObject({
    truncate: false,
    shift: false,
    options: { num_ctx: 32_768, num_predict: 8000 },
  });
  expect(stub.requests[0].body).not.toHaveProperty('think');

  stub.play(ollamaReply('guess', { prompt_eval_count: 2050 }));
  const small = client('ollama', stub.url, { env: { AGENT_OLLAMA_MAX_WINDOW: '8192', AGENT_OLLAMA_THINK: 'Low' } });
  expect(await small({ content: long })).toMatchObject({ text: 'guess', error: { code: 'input_too_long' } });
  expect(stub.requests[0].body).toMatchObject({ think: 'low', options: { num_ctx: 8192 } });

  stub.play(ollamaReply('ok', { prompt_eval_count: 12 }));
  expect(await send({ content: long })).toMatchObject({
    error: undefined,
    warnings: [expect.stringContaining('cache')],
  });

  const embed = () =>
    embedTexts(send.hub, send.target, ['a', 'b'], { timeoutName: 'T' }, { signal: new AbortController().signal });
  stub.play({ body: { embeddings: [[1], [2]] } }, { body: { embeddings: [[1], [0]] } });
  expect([(await embed()).vectors.flat(), stub.requests[0].path]).toEqual([[1, 2], '/api/embed']);
  await expect(embed()).rejects.toThrow('usable vector');

  stub.play(failure(400, 'the input length exceeds the context length'));
  expect((await send()).error?.code).toBe('input_too_long');
  stub.play(failure(404, "model 'm' not found"));
  expect((await send()).error?.hint).toContain('ollama pull m');
  stub.play(ollamaReply('part', { done_reason: 'length' }));
  expect((await send()).incomplete).toContain('THE_CAP');
  stub.play({ body: '{"message":{"content":"so far"},"done":false}\n{"error":"runner crashed"}\n' });
  expect(await send()).toMatchObject({ text: 'so far', error: { message: expect.stringContaining('runner crashed') } });
});
