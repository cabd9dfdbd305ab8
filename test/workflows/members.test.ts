import { describe, expect, test } from 'vitest';
import { sameModelWarnings } from '../../src/runs/same-model.js';
import { answers, memoryHub, outOfQuota, type Script } from './memory-agents.js';
import { answerOf } from './review-bench.js';
import { RIGHT, solveBench, writes } from './solve-bench.js';

/** Compares with no `agents`, on a machine that has only `installed`. */
function compareByDefault(installed: string[], settings = {}, scripts = {}) {
  const all = ['codex', 'opencode', 'claude', 'gemini', 'copilot'].map((name) => [name, answers(name)]);
  const { hub, call, cwd } = memoryHub({ ...Object.fromEntries(all), ...scripts }, settings);
  for (const agent of hub.agents.all) if (!installed.includes(agent.name)) agent.program = `${cwd}/missing`;
  return call('compare', { prompt: 'Who?', agents: undefined });
}

const said = (entry) => entry.result.finalMessage ?? entry.error.code;

describe('a comparison that names nobody', () => {
  test.for([
    [['codex', 'opencode', 'claude'], '', ['codex', 'opencode', undefined]],
    [['claude'], '', ['codex_not_found', 'opencode_not_found', ['claude']]],
    [['opencode', 'gemini', 'copilot'], '', ['codex_not_found', 'opencode', ['opencode', 'gemini']]],
    [['codex'], '', ['codex', 'opencode_not_found', undefined]],
    [[], '', ['codex_not_found', 'opencode_not_found', undefined]],
    [['codex', 'opencode', 'claude'], ' Claude , codex:big,', ['codex', 'not_asked', ['claude', 'codex']]],
  ] as const)('with %j installed and the default "%s"', async ([installed, AGENT_DEFAULT_AGENTS, expected]) => {
    const { codex, opencode, results } = await compareByDefault([...installed], { AGENT_DEFAULT_AGENTS });
    expect([said(codex), said(opencode), results?.map(said)]).toEqual(expected);
  });

  test("never puts a stand-in's answer under the name of Codex", async () => {
    const installed = ['codex', 'opencode', 'claude'];
    const result = await compareByDefault(installed, { AGENT_FALLBACK: 'claude' }, { codex: outOfQuota });
    expect(result.codex).toMatchObject({
      ok: false,
      error: { code: 'rate_limited', kind: 'quota', retryAt: expect.any(String) },
      result: { agent: 'codex', finalMessage: null, commands: [] },
    });
    expect(result.results.map(said)).toEqual(['claude', 'opencode']);
  });

  test('is refused if the setting names no agent', async () => {
    const { error } = await compareByDefault(['codex'], { AGENT_DEFAULT_AGENTS: 'codex claude' });
    expect(error).toMatchObject({ code: 'invalid_setting', message: expect.stringContaining('"codex claude"') });
  });
});

describe('two members', () => {
  test.for([
    ['gpt-5.5', 'openai/GPT-5.5', true],
    ['claude-sonnet-4-5-20250929', 'github-copilot/claude-sonnet-4.5', true],
    ['claude-opus-4-1[1m]', 'us.anthropic.claude-opus-4-1-20250805-v1:0', true],
    ['claude-opus-4-1@20250805', 'openrouter/anthropic/claude-opus-4.1', true],
    ['gpt-5.5', 'gpt-5.5-mini', false],
    ['qwen3:8b', 'qwen3:32b', false],
    ['auto', 'auto', false],
    [undefined, undefined, false],
  ] as const)('on %s and %s are one model: %s', ([first, second, isSame]) => {
    const voices = [
      { member: 'a', model: first },
      { member: 'b', model: second },
    ];
    expect(sameModelWarnings(voices)).toHaveLength(Number(isSame));
  });

  const on =
    (name: string, script: Script): Script =>
    (...args) => [{ type: 'model', name }, ...(script(...args) as any)];
  const WARNING = 'a and b are the same model (big), so count their answers as one opinion.';

  test.for(['compare', 'review'])('that turn out to be one model are named in a %s', async (kind) => {
    const review = answers(answerOf({}, ''));
    const { call } = memoryHub({ a: on('big', review), b: on('maker/big', review), c: on('small', review) });
    expect((await call(kind, { prompt: 'Why?' })).warnings).toEqual([WARNING]);
  });

  test('that turn out to be one model are named in a solve', async () => {
    const { solve } = solveBench({ a: on('big', writes(RIGHT)), b: on('big', writes(RIGHT)) });
    expect((await solve()).warnings).toContain(WARNING);
  });
});
