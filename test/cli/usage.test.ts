import { appendFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { reportUsage } from '../../src/records/spend/report.js';
import { completion, ollamaReply, startStub } from '../support/stub-api.js';
import { createWorkbench } from '../support/workbench.js';

const tokens = (inputTokens: number, costUsd?: number) => ({
  inputTokens,
  cachedInputTokens: 0,
  outputTokens: 1,
  costUsd,
});

test('runs and API calls are joined, and nothing counts twice', () => {
  const run = { kind: 'run', agent: 'claude', startedAt: '2030-01-02T12:00:00' };
  const records: any[] = [
    { ...run, usage: { ...tokens(30, 0.3), byModel: { big: tokens(20, 0.2), small: tokens(10, 0.1) } } },
    { ...run, agent: 'codex', startedAt: '2030-01-01T12:00:00', usage: tokens(5) },
    { ...run, kind: 'compare', usage: tokens(35, 0.3) },
    { ...run, startedAt: undefined, status: 'queued' },
  ];
  const calls: any[] = [{ at: run.startedAt, provider: 'ollama', model: 'local' }];
  const report = reportUsage(records, calls);
  expect(report.total).toMatchObject({ calls: 3, inputTokens: 35, costUsd: 0.3, callsWithoutCost: 2 });
  expect(report.byModel.map(({ model, inputTokens, costUsd }) => [model, inputTokens, costUsd])).toEqual([
    ['big', 20, 0.2],
    ['small', 10, 0.1],
    ['default', 5, undefined],
    ['local', 0, undefined],
  ]);
  expect(report.byDay.map(({ day, calls }) => [day, calls])).toEqual([
    ['2030-01-01', 1],
    ['2030-01-02', 2],
  ]);
  expect(reportUsage(records, calls, '2030-01-02').total.calls).toBe(2);
});

test('the command counts advice by model, past a torn line, and never shows an unknown cost as zero', async () => {
  const bench = await createWorkbench();
  const stub = await startStub(({ path }) =>
    path === '/api/chat' ? ollamaReply('Yes.') : completion('No.', { cost: 0.00004 }),
  );
  expect((await bench.cli(['usage'])).stdout).toBe('No usage is recorded.');
  const hub = await bench.startHub({
    OPENROUTER_BASE_URL: stub.url,
    OPENROUTER_API_KEY: 'k',
    OLLAMA_HOST: stub.url,
    SECOND_OPINION_EMBEDDINGS: 'off',
  });
  await hub.callRaw('second_opinion', { prompt: 'Well?', models: ['a/b', 'ollama:local'] });
  const folder = join(bench.stateDir, 'usage');
  appendFileSync(join(folder, readdirSync(folder)[0]), '\n{"version":1,"at"');
  await hub.callRaw('second_opinion', { prompt: 'Well?', models: ['a/b'] });

  expect(JSON.parse((await bench.cli(['usage', '--json', '--days', '2'])).stdout).byModel).toEqual([
    {
      agent: 'ollama',
      model: 'local',
      calls: 1,
      inputTokens: 7,
      cachedInputTokens: 0,
      outputTokens: 3,
      callsWithoutCost: 1,
    },
    {
      agent: 'openrouter',
      model: 'a/b',
      calls: 2,
      inputTokens: 20,
      cachedInputTokens: 0,
      outputTokens: 10,
      costUsd: 0.00008,
      callsWithoutCost: 0,
    },
  ]);
  expect((await bench.cli(['usage'])).stdout).toMatch(
    /local \(ollama\) +1 +7 +0 +3 +unknown[^]*Total +3 +27 +0 +13 +\$0\.00008\+/,
  );
  expect((await bench.cli(['usage', '--days', '0'])).exitCode).toBe(2);
});
