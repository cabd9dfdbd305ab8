import { appendFileSync, cpSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { HubError } from '../../src/common/errors.js';
import type { Hub } from '../../src/hub/hub.js';
import { readEvents } from '../../src/records/journal.js';
import { readLedger } from '../../src/records/spend/ledger.js';
import { reportUsage } from '../../src/records/spend/report.js';
import { allRunIds, readRecord, readRequest, runFile, runFolder } from '../../src/records/store.js';
import { loadPage } from '../../src/report/load-page.js';
import { toResult } from '../../src/tools/results/to-result.js';
import { compare } from '../../src/workflows/compare/workflow.js';
import { Deadline } from '../../src/workflows/deadline.js';
import { allRecords, findRun } from '../../src/workflows/history/lookup.js';
import { stateOf } from '../../src/workflows/history/views.js';
import { useDurations } from '../support/durations.js';
import { answers, memoryHub, saysAndHangs, USAGE, type Script } from './memory-agents.js';

const FINDING = {
  file: 'sum.js',
  line: 1,
  quote: 'a - b',
  title: 'Subtracts',
  detail: 'It should add.',
  severity: 'high',
};
const REVIEW = JSON.stringify({ verdict: 'request_changes', summary: 'One fault.', findings: [FINDING] });

const stored = async (hub: Hub, runId: string): Promise<any> => toResult(await stateOf(hub, await findRun(hub, runId)));
const journalHolds = (file: string, text: string) =>
  vi.waitFor(() => expect(existsSync(file) && readFileSync(file, 'utf8')).toContain(text), { timeout: 60_000 });

/** Starts a review in which `quick` finishes and `slow` does not, and resolves once that is journalled. */
async function halfDoneReview() {
  const memory = memoryHub({ quick: answers(REVIEW), slow: saysAndHangs('Reading sum.js') });
  const stop = new AbortController();
  let result: Promise<any> | undefined;
  const runId = await new Promise<string>((onAccepted) => {
    result = memory.call('review', {}, { signal: stop.signal, onAccepted });
  });
  await journalHolds(runFile(memory.stateDir, runId, 'steps'), 'Subtracts');
  await journalHolds(runFile(memory.stateDir, runId, 'events'), 'Reading sum.js');
  const cancel = () => {
    stop.abort();
    return result;
  };
  return { ...memory, runId, cancel };
}

describe('a comparison', () => {
  test('gives each member its prompt, and is read back as it was returned', async () => {
    const echo: Script = (prompt) => [{ type: 'verdict', ok: true, answer: `Heard: ${prompt}` }];
    const broken: Script = () => [{ type: 'verdict', ok: false, message: 'No such model.' }];
    const { hub, call } = memoryHub({ echo, broken });
    const result = await call('compare', { prompt: 'Why?' });
    expect(result).toMatchObject({
      status: 'succeeded',
      results: [
        { member: 'echo', ok: true, result: { finalMessage: 'Heard: Why?' } },
        { member: 'broken', ok: false, error: { code: 'agent_error', kind: 'other' } },
      ],
    });
    expect(await stored(hub, result.runId)).toEqual(result);
  });

  test('journals every event under its member, and a cursor never gives one twice or in part', async () => {
    const { call, stateDir } = memoryHub({ first: answers('A'), second: answers('B') });
    const { runId } = await call('compare', { prompt: 'Why?', parallel: false });
    const page = readEvents(stateDir, runId);
    expect(page.entries.map(({ member, type }) => `${member} ${type}`)).toEqual(
      ['first', 'second'].flatMap((member) => ['session', 'usage', 'verdict'].map((type) => `${member} ${type}`)),
    );
    appendFileSync(runFile(stateDir, runId, 'events'), '{"type":"text","atMs":1,');
    expect(readEvents(stateDir, runId, page.cursor)).toEqual({ entries: [], cursor: page.cursor });
    appendFileSync(runFile(stateDir, runId, 'events'), '"text":"é"}\n');
    expect(readEvents(stateDir, runId, page.cursor).entries).toEqual([{ type: 'text', atMs: 1, text: 'é' }]);
  });

  test("enters each member's spend once, and keeps it when the run's record is gone", async () => {
    const { call, stateDir } = memoryHub({ first: answers('A'), second: answers('B') });
    const { results } = await call('compare', { prompt: 'Why?' });
    const total = () => reportUsage([...allRecords(stateDir)], readLedger(stateDir)).total;
    expect(total()).toMatchObject({ calls: 2, inputTokens: 2 * USAGE.inputTokens });
    rmSync(runFolder(stateDir, results[0].result.runId), { recursive: true });
    expect(total()).toMatchObject({ calls: 2, inputTokens: 2 * USAGE.inputTokens });
  });

  test('is rebuilt from its members when its stored outcome is not one', async () => {
    const { hub, call, stateDir } = memoryHub({ only: answers('Paid for') });
    const { runId } = await call('compare', { prompt: 'Why?' });
    writeFileSync(runFile(stateDir, runId, 'result'), '{"version":2,"kind":"compare","members":7}');
    expect(await stored(hub, runId)).toMatchObject({
      error: { code: 'storage_failed' },
      results: [{ result: { finalMessage: 'Paid for' } }],
    });
  });
});

describe('a review', () => {
  test('asks once more for an answer that is not JSON, and no more than once', async () => {
    const { call } = memoryHub({ mends: answers('Looks wrong.', REVIEW), stubborn: answers('Looks wrong.') });
    const result = await call('review', {});
    expect(result).toMatchObject({
      ok: true,
      counts: { high: 1 },
      findings: [{ title: 'Subtracts', citation: 'verified', foundBy: ['mends'] }],
      reviewers: [
        { verdict: 'request_changes', repairRunId: expect.any(String), usage: { inputTokens: 20 } },
        { prose: 'Looks wrong.', error: { code: 'invalid_response' }, usage: { inputTokens: 20 } },
      ],
    });
  });

  test('that is cancelled keeps the findings of those who had finished', async () => {
    expect(await (await halfDoneReview()).cancel()).toMatchObject({
      ok: false,
      status: 'cancelled',
      findings: [{ title: 'Subtracts', foundBy: ['quick'] }],
    });
  });

  test('whose process died is still a review, beside the results of its runs', async () => {
    const { hub, stateDir, runId, cancel } = await halfDoneReview();
    // A copy of the state folder at this moment, with an owner that no longer exists.
    const left = `${stateDir}-left`;
    cpSync(stateDir, left, { recursive: true });
    await cancel();
    for (const id of allRunIds(left)) {
      const record = readRecord(left, id)!;
      writeFileSync(
        runFile(left, id, 'record'),
        JSON.stringify({ ...record, owner: { ...record.owner, started: '1' } }),
      );
    }

    const later = { ...hub, settings: { ...hub.settings, stateDir: left } };
    expect(await stored(later, runId)).toMatchObject({
      ok: false,
      status: 'interrupted',
      error: { code: 'interrupted' },
      counts: { high: 1 },
      findings: [{ title: 'Subtracts', citation: 'verified', foundBy: ['quick'] }],
      reviewers: [
        { member: 'quick', verdict: 'request_changes' },
        { member: 'slow', status: 'interrupted', verdict: null, prose: 'Reading sum.js' },
      ],
      results: [
        { member: 'quick', ok: true },
        { member: 'slow', ok: false },
      ],
    });
    const page = await loadPage(later, runId);
    expect(page.findings?.[0]?.code?.lines).toContain('export const sum = (a, b) => a - b;');
    expect(page.diff).toContain('+export const sum');
  });
});

test('a secret that a review comes to know is in neither its request nor what is rebuilt from its steps', async () => {
  const [inDiff, inCitedFile] = ['Zq8vN2xLw7Rt5Kp3', 'Yt7uM4cQe9Hs2Vb6'];
  const review = (detail: string, file: string) =>
    JSON.stringify({ verdict: 'approve', summary: 'S', findings: [{ ...FINDING, file, quote: 'password', detail }] });
  const { hub, call, cwd, stateDir } = memoryHub(
    { repeats: answers(review(`It uses ${inCitedFile}`, 'sum.js')), cites: answers(review('Clear text', 'db.js')) },
    { AGENT_MAX_CONCURRENCY: '1' },
  );
  writeFileSync(join(cwd, 'db.js'), `var password = "${inCitedFile}";\n`);
  writeFileSync(join(cwd, 'sum.js'), `var password = "${inDiff}";\n`);
  const { runId, reviewers } = await call('review', { paths: ['sum.js'], focus: `Is ${inDiff} safe?` });
  // The control: a run by itself cannot know that this word is a secret.
  expect((await stored(hub, reviewers[0].runId)).finalMessage).toContain(inCitedFile);

  expect(readRequest(stateDir, runId).focus).toBe('Is [REDACTED] safe?');
  rmSync(runFile(stateDir, runId, 'result'));
  const rebuilt = await stored(hub, runId);
  expect(rebuilt.results[0].result.finalMessage).toContain('It uses [REDACTED]');
  expect(JSON.stringify(rebuilt)).not.toContain(inCitedFile);
});

describe("a workflow's deadline", () => {
  /** Gives the comparison a limit of `limitMs`, whatever its members' limits are. */
  function limitComparison(limitMs: number, { thenHang = false } = {}) {
    useDurations({ workflowSlack: limitMs, ownerGrace: thenHang ? 50 : 60_000 });
    const { run } = { ...compare };
    const spy = vi.spyOn(compare, 'run').mockImplementation(async (hub, request, start) => {
      const outcome = await run(hub, request, {
        ...start,
        open: (opening) => start.open({ ...opening, agentSeconds: 0 }),
      });
      return thenHang ? new Promise(() => undefined) : outcome;
    });
    onTestFinished(() => spy.mockRestore());
  }

  test('stops its members as timed out', async () => {
    limitComparison(300);
    const { call } = memoryHub({ slow: saysAndHangs('So far') });
    expect(await call('compare', { prompt: 'Why?' })).toMatchObject({
      ok: false,
      status: 'timed_out',
      error: { code: 'timeout' },
      results: [{ exitStatus: { timedOut: true } }],
    });
  });

  test('gives a member that was still retrying the kind of that failure', async () => {
    const deadline = new AbortController();
    const limited: Script = function* () {
      yield { type: 'retry', message: 'Too many requests', code: 'rate_limited' };
      deadline.abort(new HubError('timeout', 'Out of time.'));
    };
    const request = { agent: 'limited', prompt: 'Why?', mode: 'read_only' };
    const { error } = await memoryHub({ limited }).call('run', request, { signal: deadline.signal });
    expect(error).toMatchObject({ code: 'timeout', kind: 'rate' });
  });

  test("ends the call although a step of the hub's own hangs", async () => {
    limitComparison(300, { thenHang: true });
    const { hub, call } = memoryHub({ only: answers('Paid for') });
    const result = await call('compare', { prompt: 'Why?' });
    expect(result).toMatchObject({ status: 'timed_out', results: [{ member: 'only' }] });
    expect(await stored(hub, result.runId)).toEqual(result);
  });

  test('stands still while any member is queued', async () => {
    const onReached = vi.fn();
    const deadline = new Deadline(20, () => undefined, onReached);
    const [endFirst, endSecond] = [deadline.pause(), deadline.pause()];
    endFirst();
    await sleep(80);
    expect(onReached).not.toHaveBeenCalled();
    endSecond();
    await vi.waitFor(() => expect(onReached).toHaveBeenCalledOnce(), { timeout: 60_000 });
  });
});

test('a spent quota reaches the caller with its kind and its end', async () => {
  const message = "You've hit your usage limit. Try again at Jan 3rd, 2027 4:05 PM.";
  vi.setSystemTime(new Date(2027, 0, 1));
  onTestFinished(() => void vi.useRealTimers());
  const { call } = memoryHub({ spent: () => [{ type: 'verdict', ok: false, message, code: 'rate_limited' }] });
  const { error } = await call('run', { agent: 'spent', prompt: 'Why?', mode: 'read_only' });
  expect(error).toMatchObject({
    code: 'rate_limited',
    kind: 'quota',
    retryAt: new Date(2027, 0, 3, 16, 5).toISOString(),
  });
});
