import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi, onTestFinished } from 'vitest';
import { readLedger } from '../../src/records/spend/ledger.js';
import { spentQuotas } from '../../src/records/spend/quotas.js';
import { readRecord } from '../../src/records/store.js';
import { health } from '../../src/runs/health.js';
import { toResult } from '../../src/tools/results/to-result.js';
import { rebuildOutcome } from '../../src/workflows/history/recover.js';
import { HubError, toFailure } from '../../src/common/errors.js';
import { answers, counted, failsWith, memoryHub, outOfQuota, USAGE, type Script } from './memory-agents.js';
import { answerOf, CONFIRMED, SIGN } from './review-bench.js';
import { RIGHT, FAILING_TEST, solveBench, writes } from './solve-bench.js';

const loggedOut = failsWith('not_logged_in', 'Not logged in.');
const RUN = { agent: 'one', prompt: 'Why?', mode: 'read_only', mayFallBack: true };

function bench(scripts: Record<string, Script>, fallback = 'two', settings = {}) {
  const agents = Object.fromEntries(Object.entries(scripts).map(([name, script]) => [name, counted(script)]));
  const memory = memoryHub(agents, { AGENT_FALLBACK: fallback, AGENT_ALLOW_WRITE: 'true', ...settings });
  const turns = () => Object.values(agents).map(({ turns }) => turns);
  return { ...memory, turns, run: (more = {}) => memory.call('run', { ...RUN, ...more }) };
}

describe('a single run', () => {
  test.for([
    ['out of quota', outOfQuota, 'rate_limited'],
    ['logged out', loggedOut, 'not_logged_in'],
  ] as const)('is taken over when its agent is %s, and says by whom and why', async ([why, one, code]) => {
    const { run, stateDir, tasks } = bench({ one, two: answers('Because.') }, ' TWO:own-model, ');
    const result = await run({ model: 'asked-model', effort: 'high' });
    expect(result).toMatchObject({
      ok: true,
      agent: 'two',
      model: 'own-model',
      finalMessage: 'Because.',
      fallbackFrom: { member: 'one:asked-model', code },
      warnings: [expect.stringContaining(`two:own-model stood in for one:asked-model. one:asked-model is ${why}`)],
    });
    expect(tasks.map(({ model, effort }) => [model, effort])).toEqual([
      ['asked-model', 'high'],
      ['own-model', undefined],
    ]);
    expect(readRecord(stateDir, result.runId)).toMatchObject({ agent: 'two', status: 'succeeded' });
  });

  test.for([
    ['without the setting', outOfQuota, '', {}],
    ['where the call names its CLI', outOfQuota, 'two', { mayFallBack: undefined }],
    ['in a continued session', outOfQuota, 'two', { sessionId: 'session-1' }],
    ['to the same member', outOfQuota, 'one', {}],
    ['after a rate limit that passes in moments', failsWith('rate_limited', 'Too many requests.'), 'two', {}],
    ['after any other failure', failsWith(undefined, 'No such model.'), 'two', {}],
  ] as const)('never falls back %s', async ([, one, fallback, request]) => {
    const { run, turns } = bench({ one, two: answers('Because.') }, fallback);
    const result = await run(request);
    expect([result.ok, result.agent, result.fallbackFrom]).toEqual([false, 'one', undefined]);
    expect(turns()).toEqual([1, 0]);
  });

  test.for(['none', 'worktree'])('with isolation %s, falls back only before a write has begun', async (isolation) => {
    const write = { mode: 'workspace_write', isolation };
    const halfDone: Script = function* (...args) {
      writeFileSync(join(args[2], 'half.js'), '');
      yield* outOfQuota(...args) as any;
    };
    const begun = bench({ one: halfDone, two: writes(RIGHT) });
    expect(await begun.run(write)).toMatchObject({ ok: false, agent: 'one', changedFiles: ['half.js'] });
    expect(begun.turns()).toEqual([1, 0]);

    const { run, cwd } = bench({ one: outOfQuota, two: writes(RIGHT) });
    expect(await run(write)).toMatchObject({ ok: true, agent: 'two', changedFiles: ['max.js'] });
    expect(existsSync(join(cwd, 'max.js'))).toBe(isolation === 'none');
  });

  test('keeps what an agent had spent and said before it ran out, apart from what its stand-in did', async () => {
    const cutOff: Script = (...args) => [
      { type: 'session', id: 'session-7' },
      { type: 'text', text: 'Half a thought.' },
      { type: 'usage', usage: { ...USAGE, inputTokens: 900 } },
      ...(outOfQuota(...args) as any),
    ];
    const { run, hub, stateDir } = bench({ one: cutOff, two: answers('Because.') });
    const result = await run();
    expect(result).toMatchObject({ usage: USAGE, sessionId: 'session-1' });
    expect(result.warnings[0]).toContain('session-7 can be continued');
    const spent = readLedger(stateDir).map(({ provider, usage }) => [provider, usage?.inputTokens]);
    expect(spent).toEqual([
      ['one', 900],
      ['two', 10],
    ]);
    const killed = toFailure(new HubError('interrupted', 'Killed.'));
    expect(toResult(await rebuildOutcome(hub, readRecord(stateDir, result.runId)!, killed))).toMatchObject({
      agent: 'two',
      finalMessage: 'Because.',
      fallbackFrom: { member: 'one' },
    });
  });

  test('goes down the list, and reports the first failure if nobody can stand in', async () => {
    const scripts = { one: outOfQuota, two: loggedOut, three: failsWith('model_unreachable', 'No route.') };
    const { run, stateDir } = bench(scripts, 'two,nobody,three');
    const result = await run();
    expect(result).toMatchObject({ ok: false, agent: 'one', error: { code: 'rate_limited', kind: 'quota' } });
    expect(result.warnings).toEqual([
      expect.stringContaining('AGENT_FALLBACK names "nobody"'),
      'two could not stand in: Not logged in.',
      'three could not stand in: No route.',
    ]);
    expect(readRecord(stateDir, result.runId)).toMatchObject({ agent: 'one', label: 'one' });
    expect(readRecord(stateDir, result.runId)).not.toHaveProperty('fallbackFrom');

    const further = bench({ ...scripts, four: answers('Because.') }, 'two,three,four');
    expect(await further.run()).toMatchObject({ ok: true, agent: 'four' });
  });
});

describe('a spent quota', () => {
  test('is remembered for that model until it resets, and its agent is skipped until then', async () => {
    const { run, turns, hub } = bench({ one: outOfQuota, two: answers('Because.') });
    await run();
    const [quota] = (await health(hub, new AbortController().signal)).spentQuotas as any;
    expect(quota).toMatchObject({ member: 'one', message: expect.stringContaining('usage limit') });
    expect(Date.parse(quota.retryAt) - Date.parse(quota.since)).toBeCloseTo(2 * 3_600_000, -5);

    expect(await run()).toMatchObject({ agent: 'two', fallbackFrom: { member: 'one', code: 'rate_limited' } });
    expect(turns()).toEqual([1, 2]);
    await run({ model: 'other' });
    expect(turns()).toEqual([2, 3]);

    vi.setSystemTime(Date.parse(quota.retryAt) + 60_000);
    onTestFinished(() => void vi.useRealTimers());
    expect(spentQuotas(hub)).toEqual([]);
    await run();
    expect(turns()).toEqual([3, 4]);
  });

  test('never stops a call that has no stand-in, and is forgotten when that call succeeds', async () => {
    let isOut = true;
    const one: Script = (...args) => (isOut ? outOfQuota : answers('Back.'))(...args);
    const { run, turns, hub } = bench({ one, two: outOfQuota });
    await run();
    expect(spentQuotas(hub).map(({ member }) => member)).toEqual(['one', 'two']);
    isOut = false;
    expect(await run()).toMatchObject({ ok: true, agent: 'one', finalMessage: 'Back.' });
    expect(turns()).toEqual([2, 1]);
    expect(spentQuotas(hub).map(({ member }) => member)).toEqual(['two']);
  });

  test('of a default model is that of the model by name', async () => {
    let isSpent = true;
    const one: Script = (...args) => [
      { type: 'model', name: 'big' },
      ...((isSpent ? outOfQuota : answers('Back.'))(...args) as any),
    ];
    const { run, turns, hub } = bench({ one, two: answers('Because.') });
    await run();
    await run({ model: 'big' });
    expect(turns()).toEqual([1, 2]);
    isSpent = false;
    await run({ model: 'big', mayFallBack: false });
    expect(spentQuotas(hub)).toEqual([]);
  });

  test("of one account does not stop another's", async () => {
    const { run, turns, hub } = bench({ one: outOfQuota, two: answers('Because.') });
    hub.agents.require('one').folderVariables = ['ONE_HOME'];
    await run();
    hub.env = { ...hub.env, ONE_HOME: '/other' };
    await run();
    expect(turns()).toEqual([2, 2]);
  });
});

describe('a group', () => {
  test('gets each stand-in once, and none who is in it already', async () => {
    const scripts = { one: outOfQuota, two: loggedOut, three: answers('3'), four: answers('4') };
    const { call, turns } = bench(scripts, 'three,four');
    const { results } = await call('compare', { prompt: 'Why?', agents: ['one', 'two', 'three'], parallel: false });
    expect(results.map(({ member, ok, result }) => [member, ok, result.fallbackFrom?.member])).toEqual([
      ['four', true, 'one'],
      ['two', false, undefined],
      ['three', true, undefined],
    ]);
    expect(turns()).toEqual([1, 1, 1, 1]);
  });

  const reviews =
    (roles): Script =>
    (prompt, ...rest) =>
      answers(answerOf(roles, prompt))(prompt, ...rest);
  const FINDING = { ...SIGN, file: 'sum.js', quote: 'a - b' };

  test('that reviews credits the stand-in, has it examine on its own effort, and does not pay it twice', async () => {
    const scripts = {
      one: outOfQuota,
      two: reviews({ judges: { [SIGN.title]: CONFIRMED } }),
      three: reviews({ finds: [FINDING] }),
    };
    const { call, turns, tasks } = bench({ ...scripts, four: reviews({ finds: [FINDING] }) }, 'two');
    const request = { agents: ['one', 'three'], effort: 'high', minReviewers: 2 };
    const result = await call('review', request);
    expect(result).toMatchObject({
      ok: true,
      reviewers: [{ member: 'two', fallbackFrom: { member: 'one', code: 'rate_limited' } }, { member: 'three' }],
      findings: [{ foundBy: ['three'], standing: 'confirmed', examinedBy: ['two'] }],
    });
    expect(tasks.filter(({ agent }) => agent === 'two').map(({ effort }) => effort)).toEqual([undefined, undefined]);
    expect(await call('review', { ...request, previous: 'last' })).toMatchObject({ ok: true });
    expect(turns()).toEqual([1, 2, 1, 0]);
  });

  test('whose examiner runs out after its review gets another', async () => {
    const one: Script = (prompt, ...rest) =>
      (prompt.includes('<findings>') ? outOfQuota : reviews({}))(prompt, ...rest);
    const scripts = {
      one,
      two: reviews({ judges: { [SIGN.title]: CONFIRMED } }),
      three: reviews({ finds: [FINDING] }),
    };
    expect(await bench(scripts).call('review', { agents: ['one', 'three'] })).toMatchObject({
      reviewers: [{ member: 'one' }, { member: 'three' }],
      findings: [{ standing: 'confirmed', examinedBy: ['two'] }],
      warnings: ['After the reviews, two stood in for one (rate_limited).'],
    });
  });

  test("that solves shows a stand-in its own failure, and recommends the stand-in's patch", async () => {
    const two = writes({ 'notes.txt': 'Thinking.' }, RIGHT);
    const { solve } = solveBench({ one: outOfQuota, two }, FAILING_TEST, { AGENT_FALLBACK: 'two' });
    const result = await solve({ agents: ['one'], rounds: 1 });
    expect(result.candidates).toMatchObject([
      { member: 'two', fallbackFrom: { member: 'one' }, rounds: 1, passed: true, runId: result.recommended },
    ]);
  });
});
