import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { completion, failure, MADE_UP_KEY, ollamaReply, startStub } from '../support/stub-api.js';
import { createWorkbench } from '../support/workbench.js';

const MODES = ['plan', 'review', 'challenge', 'tests', 'explain'];

test("mcp-external-expert's Ollama settings work unchanged", async () => {
  const [bench, stub] = [await createWorkbench(), await startStub(ollamaReply('<think>Hmm.</think>The answer.'))];
  const hub = await bench.startHub({
    DELEGATE_PROVIDER: 'ollama',
    DELEGATE_BASE_URL: stub.url,
    DELEGATE_MODEL: 'qwen:14b',
    DELEGATE_TIMEOUT_MS: '60000',
    DELEGATE_MAX_TOKENS: '800',
    DELEGATE_TEMPERATURE: '0.2',
    DELEGATE_SYSTEM_PLAN: 'PLAN',
    DELEGATE_SYSTEM_CRITIC: 'CRITIC',
    DELEGATE_SYSTEM_REVIEW: '',
    DELEGATE_SYSTEM_CHALLENGE: 'CHALLENGE',
    DELEGATE_SYSTEM_TESTS: 'TESTS',
    DELEGATE_SYSTEM_EXPLAIN: 'EXPLAIN',
    AGENT_MAX_RESULT_CHARS: '2000',
  });
  for (const mode of MODES) {
    expect(await hub.callRaw('delegate', { mode, input: 'Do it.', context: `key ${MADE_UP_KEY}` })).toEqual({
      content: [
        {
          type: 'text',
          text: '[Thinking]\nHmm.\n[End of thinking]',
          annotations: { audience: ['assistant'], priority: 0 },
        },
        { type: 'text', text: 'The answer.', annotations: { audience: ['assistant', 'user'], priority: 1 } },
        {
          type: 'text',
          text: expect.stringMatching(
            `^.Metadata. Provider: ollama, Model: qwen:14b, Mode: ${mode}, Duration: \\d+ms, Tokens: 10, Cost: unknown\\nWarning: .* before the model saw it.$`,
          ),
          annotations: { audience: ['assistant'], priority: 0 },
        },
      ],
    });
  }
  expect(stub.requests.map(({ body }) => body.messages[0].content)).toEqual([
    'PLAN',
    'CRITIC',
    'CHALLENGE',
    'TESTS',
    'EXPLAIN',
  ]);
  expect(stub.requests[0]).toMatchObject({
    path: '/api/chat',
    body: { options: { num_predict: 800, temperature: 0.2 } },
  });
  expect(stub.requests[0].said).toBe('PLAN\nContext:\nkey [REDACTED]\n\nTask:\nDo it.');

  const texts = async (args = {}) =>
    (await hub.callRaw('delegate', { mode: 'plan', input: 'Do it.', ...args })).content.map((block: any) => block.text);
  stub.play(ollamaReply('Half', { done_reason: 'length' }));
  const [, metadata] = await texts({
    context: `${'x '.repeat(40)}${MADE_UP_KEY} ${'x'.repeat(900)}`,
    maxChars: 200,
    maxTokens: 50,
  });
  expect(metadata).toMatch(/cap of 50 tokens[^]*context was cut from 991 to 200/);
  expect(stub.requests[0].said).not.toContain('sk-');

  const long = 'word '.repeat(1000).trim();
  stub.play(ollamaReply(`<think>${long}</think>Whole.`), ollamaReply(long));
  const [thoughtful, wordy] = [await texts(), await texts()];
  expect(thoughtful[1]).toBe('Whole.');
  for (const blocks of [thoughtful, wordy]) expect(blocks.join('').length).toBeLessThanOrEqual(2000);
  expect(readFileSync(/ is in (.*)\]/.exec(wordy[0])![1], 'utf8')).toBe(long);
});

test("mcp-external-expert's openai_compat settings work unchanged", async () => {
  const [bench, stub] = [await createWorkbench(), await startStub(completion('<think>Hmm.</think>The answer.'))];
  const hub = await bench.startHub({
    DELEGATE_PROVIDER: 'openai_compat',
    DELEGATE_BASE_URL: `${stub.url}/`,
    DELEGATE_OPENAI_PATH: '/api/v0/chat/completions',
    DELEGATE_MODEL: 'local',
    DELEGATE_API_KEY: 'delegate-key',
    DELEGATE_EXTRACT_THINKING: 'false',
    MCP_TOOL_NAME: 'expert',
    OPENAI_LOG: 'debug',
  });
  for (const mode of MODES) {
    expect((await hub.callRaw('expert', { mode, input: 'Do it.' })).content).toMatchObject([
      { text: 'The answer.' },
      {},
    ]);
  }
  expect(new Set(stub.requests.map(({ said }) => said)).size).toBe(5);
  expect(stub.requests[0]).toMatchObject({
    path: '/api/v0/chat/completions',
    headers: { authorization: 'Bearer delegate-key' },
  });
  expect(Object.keys(stub.requests[0].body)).toEqual(['model', 'messages', 'stream', 'max_tokens']);
  stub.play(failure(401, 'expired'));
  expect(await hub.callRaw('expert', { mode: 'plan', input: 'Do it.' })).toMatchObject({
    isError: true,
    content: [{ text: expect.stringMatching(/^Error: .*expired.*\nCheck DELEGATE_API_KEY/) }, {}],
  });
});
