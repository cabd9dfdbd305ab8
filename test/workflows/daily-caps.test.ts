import { mkdtempSync, readdirSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { dollars } from '../../src/config/setting-parsers.js';
import { findStrayCap } from '../../src/config/stray-caps.js';
import { withConfigFile } from '../../src/config/user-config.js';
import { recordSpend } from '../../src/records/spend/ledger.js';
import { counted, memoryHub, USAGE, type Script } from './memory-agents.js';
import { RIGHT, solveBench, writes } from './solve-bench.js';

const RUN = { agent: 'one', prompt: 'Why?', mode: 'read_only', mayFallBack: true };
const COSTLY = { type: 'usage', usage: { ...USAGE, costUsd: 0.6 } } as const;
const spends: Script = () => [COSTLY, { type: 'verdict', ok: true, answer: 'Because.' }];

test.for([
  ['AGENT_DAILY_USD', ' $1.00 ', '$1.20 of $1.00'],
  ['AGENT_DAILY_TOKENS', '30', '30 of 30 tokens'],
])('at %s no turn starts, and nobody stands in, until midnight', async ([name, cap, spent]) => {
  const one = counted(spends);
  const { call } = memoryHub({ one, two: one }, { [name]: cap, AGENT_FALLBACK: 'two' });
  expect([(await call('run', RUN)).ok, (await call('run', RUN)).ok]).toEqual([true, true]);
  const { error } = await call('run', RUN);
  expect(error).toMatchObject({ code: 'budget_exceeded', kind: 'quota', message: expect.stringContaining(spent) });
  expect((await call('review', {})).error.code).toBe('budget_exceeded');
  expect(one.turns).toBe(2);

  onTestFinished(() => void vi.useRealTimers());
  vi.setSystemTime(Date.parse(error.retryAt) - 1000);
  expect((await call('run', RUN)).ok).toBe(false);
  vi.setSystemTime(Date.parse(error.retryAt));
  expect((await call('run', RUN)).ok).toBe(true);
});

test('a run in progress counts and finishes, and one that waited behind it does not start', async () => {
  let spend = () => {};
  const maySpend = new Promise<void>((resolve) => (spend = resolve));
  const one = counted(async function* (...args) {
    await maySpend;
    yield* spends(...args) as any;
  });
  const { call } = memoryHub({ one }, { AGENT_DAILY_USD: '0.5', AGENT_MAX_CONCURRENCY: '1' });
  const running = call('run', RUN);
  await vi.waitFor(() => expect(one.turns).toBe(1), { timeout: 60_000 });
  const waiting = call('run', RUN, { onAccepted: spend });
  expect([(await running).finalMessage, (await waiting).error.code]).toEqual(['Because.', 'budget_exceeded']);
});

test("a day's first spend removes the days that are too old to keep", () => {
  const { hub } = memoryHub({}, { AGENT_KEEP_DAYS: '2' });
  const folder = join(hub.settings.stateDir, 'usage');
  const spendOn = (day: string) => recordSpend(hub, { provider: 'ollama', model: 'any', at: `${day}T12:00:00.000Z` });
  ['2020-01-01', '2020-01-02'].forEach(spendOn);
  utimesSync(join(folder, '2020-01-01.jsonl'), 0, 0);
  spendOn('2020-01-03');
  expect(readdirSync(folder).sort()).toEqual(['2020-01-02.jsonl', '2020-01-03.jsonl']);
});

test('a solve at the cap runs no check', async () => {
  const { solve, hub } = solveBench({ one: writes(RIGHT) }, {}, { AGENT_DAILY_TOKENS: '15' });
  recordSpend(hub, { provider: 'ollama', model: 'any', usage: USAGE });
  const onProgress = vi.fn();
  expect((await solve({}, { onProgress })).error.code).toBe('budget_exceeded');
  expect(onProgress).not.toHaveBeenCalled();
});

test.for([
  ['AGENT_DAILY_USD', '1,50'],
  ['AGENT_DAILY_USD', '-1'],
  ['AGENT_DAILY_TOKENS', '2M'],
])('%s=%s refuses every turn', async ([name, value]) => {
  const one = counted(spends);
  const { error } = await memoryHub({ one }, { [name]: value }).call('run', RUN);
  expect(error).toMatchObject({ code: 'invalid_setting', message: expect.stringContaining(`${name}="${value}"`) });
  expect(one.turns).toBe(0);
});

test.for([
  ['daily_token = 100', 'line 1: daily_token has no effect. Write daily_tokens'],
  ['daily_dollars = 5', 'line 1: daily_dollars has no effect.'],
  [
    '[agents.qwen]\ncommand = ["qwen"]\nDaily-USD = 5',
    'line 3: agents.qwen.Daily-USD has no effect. Write daily_usd above',
  ],
  ['[limits]\ndaily_tokens = 5', 'line 2: limits.daily_tokens has no effect.'],
  ['daily_tokens = 5\nkeep_days = 3', undefined],
])('the stray cap in %j is found', ([text, message]) => {
  const folder = mkdtempSync(join(tmpdir(), 'caps-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'config.toml'), text);
  const found = findStrayCap(withConfigFile({ AGENT_CONFIG: join(folder, 'config.toml') }));
  expect(found).toEqual(message && expect.stringContaining(message));
});

test('a misspelt cap refuses every turn', async () => {
  const { error } = await memoryHub({ one: spends }, { AGENT_DAILY_TOKEN: '5' }).call('run', RUN);
  expect(error).toMatchObject({ code: 'invalid_setting', message: expect.stringContaining('AGENT_DAILY_TOKENS') });
});

test('dollars are read as people type them', () => {
  expect(['5', '$5', '5.', '5.00 USD', '5$', '$ 5', '.5', '0'].map(dollars)).toEqual([5, 5, 5, 5, 5, 5, 0.5, 0]);
});
