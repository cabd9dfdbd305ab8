import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { AGENT_NAMES } from '../../src/agents/table.js';
import { ADVICE, failure, startStub } from '../support/stub-api.js';
import { createWorkbench, REAL_CLIS_BIN, type Workbench } from '../support/workbench.js';

const HOUR_MS = 3_600_000;

/** Codex's plan is spent for two hours, and everyone else gives `text`. */
function spendCodex({ model }: Workbench, text = 'A scripted answer.') {
  const error = {
    type: 'usage_limit_reached',
    plan_type: 'plus',
    resets_at: Math.floor((Date.now() + 2 * HOUR_MS) / 1000),
  };
  model.play(({ agent }) => (agent === 'codex' ? { status: 429, body: { error } } : { text }));
}

const requestsOf = ({ model }: Workbench, name: string) => model.turns.filter(({ agent }) => agent === name).length;

test('a spent Codex falls back, and the next hub does not ask it again', async () => {
  const bench = await createWorkbench();
  spendCodex(bench);
  const env = { AGENT_FALLBACK: 'claude' };
  const run = { agent: 'codex', cwd: bench.repo, prompt: 'Why?' };
  const stoodIn = {
    ok: true,
    agent: 'claude',
    finalMessage: 'A scripted answer.',
    fallbackFrom: { member: 'codex', code: 'rate_limited' },
  };

  const first = await bench.startHub(env);
  expect(await first.call('agent_run', run)).toMatchObject({
    ...stoodIn,
    warnings: [expect.stringMatching(/^claude stood in for codex\. codex is out of quota until /)],
  });
  await first.close();
  expect(requestsOf(bench, 'codex')).toBe(1);

  const next = await bench.startHub(env);
  const { runId } = await next.call('agent_run', { ...run, background: true });
  expect(await next.call('agent_result', { run_id: runId, wait_seconds: 50 })).toMatchObject({ ...stoodIn, runId });
  expect(requestsOf(bench, 'codex')).toBe(1);

  const [{ member, retryAt }] = (await next.call('agent_health')).spentQuotas;
  expect([member, Math.round((Date.parse(retryAt) - Date.now()) / HOUR_MS)]).toEqual(['codex', 2]);
  for (const command of ['doctor', 'usage'])
    expect((await bench.cli([command])).stdout).toContain('codex is out of quota until');

  // Without the setting it is asked, and nobody stands in.
  const alone = await (await bench.startHub()).call('agent_run', run);
  expect([alone.agent, alone.error.kind, requestsOf(bench, 'codex')]).toEqual(['codex', 'quota', 2]);
});

test('an agent stands in for an API or another agent that is asked for advice', async () => {
  const bench = await createWorkbench();
  spendCodex(bench, JSON.stringify(ADVICE));
  const stub = await startStub(failure(402, { message: 'Insufficient credits.' }));
  const hub = await bench.startHub({
    AGENT_FALLBACK: 'claude',
    OPENROUTER_BASE_URL: stub.url,
    OPENROUTER_API_KEY: 'k',
    DELEGATE_PROVIDER: 'codex',
    SECOND_OPINION_EMBEDDINGS: 'off',
  });
  const said = async (tool: string, args: any) => JSON.stringify((await hub.callRaw(tool, args)).content);
  const panel = await said('second_opinion', { prompt: 'Well?', models: ['a/b'] });
  expect(panel).toContain('claude stood in for a/b');
  expect(panel).toContain(ADVICE.summary);
  expect(await said('delegate', { mode: 'plan', input: 'Do it.' })).toMatch(
    /Provider: claude.*claude stood in for codex/,
  );
});

test.for(AGENT_NAMES)('what %s has spent in a run that goes on stops another hub', async (agent) => {
  const bench = await createWorkbench();
  const env = { AGENT_DAILY_TOKENS: '5' };
  let finish = () => {};
  const mayFinish = new Promise<void>((resolve) => (finish = resolve));
  bench.model.play([{ read: join(bench.repo, 'a.txt') }, async () => (await mayFinish, { text: 'Finished.' })]);
  const run = { agent, cwd: bench.repo, prompt: 'Why?' };
  const [one, two] = await Promise.all([bench.startHub(env), bench.startHub(env)]);

  const running = one.call('agent_run', run);
  const spent = async () => JSON.parse((await bench.cli(['usage', '--json'], { env })).stdout).dailyCaps[0].spent;
  await vi.waitFor(async () => expect(await spent()).toBeGreaterThan(5), { timeout: 90_000, interval: 500 });
  expect((await two.call('agent_run', run)).error).toMatchObject({ code: 'budget_exceeded', kind: 'quota' });
  finish();
  expect(await running).toMatchObject({ ok: true, finalMessage: 'Finished.', model: expect.any(String) });
  expect(requestsOf(bench, agent)).toBe(2);
});

test('doctor names the agents whose cost a cap in dollars cannot see, and usage splits by project', async () => {
  const bench = await createWorkbench();
  const { checks } = JSON.parse((await bench.cli(['doctor', '--json'], { env: { AGENT_DAILY_USD: '5' } })).stdout);
  const { detail } = checks.find(({ name, status }: any) => name === 'daily cap' && status === 'warn');
  expect(detail).toMatch(/cannot see what is spent by codex/);
  expect(detail).not.toContain('claude');

  bench.model.play([{ text: 'Yes.' }]);
  const inner = join(bench.repo, 'lib');
  mkdirSync(inner);
  for (const cwd of [bench.repo, inner, bench.outside])
    await bench.cli(['run', 'claude', 'Well?'], { cwd, env: { AGENT_ALLOWED_ROOTS: bench.root } });
  const { byProject } = JSON.parse((await bench.cli(['usage', '--json'])).stdout);
  expect(Object.fromEntries(byProject.map(({ project, calls }: any) => [project, calls]))).toEqual({
    [bench.repo]: 2,
    [bench.outside]: 1,
  });
});

test('a person with only Claude Code can review and compare', async () => {
  const bench = await createWorkbench();
  const env = { PATH: bench.systemPath, AGENT_CLAUDE_BIN: join(REAL_CLIS_BIN, 'claude') };
  bench.write('a.txt', 'beta\n');
  bench.model.play([{ text: '{"verdict":"approve","summary":"Fine.","findings":[]}' }]);
  const hub = await bench.startHub(env);
  expect(await hub.call('agent_review', { cwd: bench.repo })).toMatchObject({
    ok: true,
    reviewers: [{ member: 'claude', status: 'succeeded' }],
  });
  expect(await hub.call('agent_compare', { cwd: bench.repo, prompt: 'Well?' })).toMatchObject({
    codex: { ok: false, error: { code: 'codex_not_found' } },
    results: [{ member: 'claude', ok: true }],
  });
});
