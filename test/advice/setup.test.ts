// Settings are only read here. No request is made, so the default endpoints can be named.
import { expect, test } from 'vitest';
import { adviceProblems, advisorSetup, delegateSetup, panelSetup } from '../../src/advice/setup.js';
import { checkSettings } from '../../src/cli/doctor/settings.js';
import { tokenParamFor } from '../../src/providers/openai.js';
import { memberTarget } from '../../src/providers/targets.js';

const advisor = (env: object): any => advisorSetup({ ADVISOR_MODEL: 'm', ...env }).target;
const LOCAL = 'http://127.0.0.1:9000/v1';

test('a standard key goes only to the endpoint that it was set for', () => {
  const keys = { OPENAI_API_KEY: 'o', ANTHROPIC_API_KEY: 'a', OPENROUTER_API_KEY: 'r' };
  for (const [ADVISOR_PROVIDER, key] of [
    ['openai-compatible', 'o'],
    ['anthropic', 'a'],
    ['openrouter', 'r'],
  ]) {
    expect(advisor({ ...keys, ADVISOR_PROVIDER }).apiKey).toBe(key);
    const elsewhere = advisor({ ...keys, ADVISOR_PROVIDER, ADVISOR_BASE_URL: LOCAL });
    expect([elsewhere.apiKey, elsewhere.keyHint]).toEqual([undefined, expect.stringContaining('another endpoint')]);
    expect(advisor({ ...keys, ADVISOR_PROVIDER, ADVISOR_BASE_URL: LOCAL, ADVISOR_API_KEY: ' "own" ' }).apiKey).toBe(
      'own',
    );
  }
  expect(advisor({ ...keys, OPENAI_BASE_URL: LOCAL, ADVISOR_BASE_URL: `${LOCAL}/` }).apiKey).toBe('o');
  expect(advisor({ ...keys, OPENAI_BASE_URL: LOCAL })).toMatchObject({ baseUrl: 'https://api.openai.com/v1' });
  expect(advisor({ ...keys, OPENAI_BASE_URL: LOCAL }).apiKey).toBeUndefined();
  expect(advisor({ ...keys, ADVISOR_PROVIDER: 'ollama' }).apiKey).toBeUndefined();
});

test('the defaults are those of the replaced servers, but for caps and temperature', () => {
  expect(advisorSetup({})).toMatchObject({
    target: undefined,
    problems: [],
    settings: {
      maxTokens: 8000,
      maxContextChars: 120_000,
      maxCallsPerSession: 12,
      maxCallsPerMinute: 30,
      store: 'memory',
    },
  });
  expect(delegateSetup({ DELEGATE_MODEL: 'm' })).toMatchObject({
    target: { provider: 'ollama', baseUrl: 'http://127.0.0.1:11434' },
    settings: { temperature: undefined },
  });
  expect(panelSetup({}).members).toBeUndefined();
  expect(panelSetup({ OPENROUTER_API_KEY: 'k' }).members).toHaveLength(3);
});

test('settings are read as people type them', () => {
  expect(advisor({ ADVISOR_PROVIDER: ' Codex ' })).toMatchObject({ kind: 'agent', provider: 'codex', model: 'm' });
  expect(advisor({ ADVISOR_PROVIDER: 'OpenAI_Compat' }).provider).toBe('openai-compatible');
  const { members } = panelSetup({ SECOND_OPINION_MODELS: 'codex, opencode:a/b,Ollama:q:7b, a/b:free,a/b:free,' });
  expect(members?.map(({ provider, model }) => [provider, model])).toEqual([
    ['codex', undefined],
    ['opencode', 'a/b'],
    ['ollama', 'q:7b'],
    ['openrouter', 'a/b:free'],
  ]);
  const hosts = {
    '0.0.0.0': 'http://127.0.0.1:11434',
    ':9': 'http://127.0.0.1:9',
    'localhost:9/': 'http://localhost:9',
    '[::1]': 'http://[::1]:11434',
    'https://localhost/': 'https://localhost',
  };
  for (const [OLLAMA_HOST, baseUrl] of Object.entries(hosts))
    expect(memberTarget({ OLLAMA_HOST }, 'ollama:m')).toMatchObject({ baseUrl });
});

test.each([
  ['advisor', { ADVISOR_PROVIDER: 'gpt' }, /ADVISOR_PROVIDER.*anthropic.*codex/],
  ['advisor', { ADVISOR_PROVIDER: 'anthropic' }, /ADVISOR_MODEL is required/],
  ['advisor', { ADVISOR_MODEL: 'm', ADVISOR_BASE_URL: 'localhost:8000' }, /ADVISOR_BASE_URL.*http:/],
  ['advisor', { ADVISOR_MODEL: 'm', ADVISOR_API_KEY: 'two words' }, /^ADVISOR_API_KEY is not valid/],
  ['panel', { SECOND_OPINION_MODELS: 'gpt-4o' }, /SECOND_OPINION_MODELS.*gpt-4o/],
  ['panel', { SECOND_OPINION_TEMPERATURE: '0,7' }, /point for decimals/],
  ['panel', { SECOND_OPINION_EMBED_MODEL: 'codex' }, /no embeddings/],
  ['delegate', { DELEGATE_PROVIDER: 'openai_compat', DELEGATE_MODEL: 'm' }, /DELEGATE_BASE_URL is required/],
  ['delegate', { DELEGATE_MODEL: 'm', OLLAMA_HOST: 'ftp://x' }, /OLLAMA_HOST/],
  ['delegate', { MCP_TOOL_NAME: 'consult_advisor' }, /other tools/],
])('only the %s has a problem with %j', (group, env, message) => {
  const problems = [{ name: expect.any(String), message: expect.stringMatching(message) }];
  expect(adviceProblems(env)).toEqual({ advisor: [], panel: [], delegate: [], [group]: problems });
});

test('the cap field is chosen by endpoint', () => {
  const field = (ADVISOR_BASE_URL: string) => tokenParamFor(advisor({ ADVISOR_BASE_URL }));
  expect(['https://api.openai.com', LOCAL].map(field)).toEqual(Array(2).fill('max_completion_tokens'));
  expect(['https://api.mistral.ai/v1', 'http://localhost:11434/v1'].map(field)).toEqual(Array(2).fill('max_tokens'));
});

test('doctor reports each problem once', () => {
  const checks = JSON.stringify(checkSettings({ ADVISOR_PROVIDER: 'anthropic', SECOND_OPINION_CONCURRENCY: 'many' }));
  expect(checks.match(/ADVISOR_MODEL is required|many.{2} is not valid/g)).toHaveLength(2);
});
