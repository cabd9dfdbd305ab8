import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runFolder } from '../../src/records/store.js';
import { lacks } from '../support/capabilities.js';
import { createFakeBench, fakePrompt } from '../support/fake.js';
import { onTerminal } from './on-terminal.js';

async function createBench() {
  const bench = await createFakeBench();
  const json = async (args: string[], options?) => JSON.parse((await bench.cli([...args, '--json'], options)).stdout);
  const run = async (steps, flags: string[] = [], options?) =>
    (await json(['run', 'codex', fakePrompt(...steps, { answer: 'Done.' }), ...flags], options)).runId;
  const patch = (file: string) => run([{ shell: `echo x > ${file}` }], ['--write', '--worktree']);
  return { ...bench, json, run, patch, has: (file: string) => existsSync(join(bench.repo, file)) };
}

test('a run is named by the start or end of its id, and last stays in this repository', async () => {
  const { json, run, outside, repo, env } = await createBench();
  expect((await json(['show', 'last'])).error.code).toBe('run_not_found');
  const [first, second] = [await run([]), await run([])];
  const elsewhere = await run([], [], { cwd: outside });
  for (const name of [first.slice(-8), first.slice(-8, -2), first.slice(0, -3), ` ${first.slice(-6).toUpperCase()}`])
    expect((await json(['show', name])).runId).toBe(first);

  const { error } = await json(['show', first.slice(0, 4)]);
  expect(error).toMatchObject({ code: 'invalid_argument', message: expect.stringMatching(/^2 runs/) });
  for (const runId of [first, second]) expect(error.hint).toContain(runId.slice(-8));
  for (const name of [first.slice(-3), elsewhere.slice(-8)])
    expect((await json(['show', name])).error.code).toBe('run_not_found');

  const wider = { env: { AGENT_ALLOWED_ROOTS: outside } };
  expect([env.AGENT_ALLOWED_ROOTS, (await json(['runs'], wider)).runs[0].runId]).toEqual([repo, elsewhere]);
  expect((await json(['show', 'last'], wider)).runId).toBe(second);
});

test('apply last never chooses between two patches, and its undo takes back the one applied last', async () => {
  const { json, run, patch, has } = await createBench();
  const [older, newer] = [await patch('older.txt'), await patch('newer.txt')];
  await run([]);
  for (const flags of [[], ['--discard']])
    expect((await json(['apply', 'last', ...flags])).error.hint).toContain(older.slice(-8));
  expect([has('older.txt'), has('newer.txt')]).toEqual([false, false]);

  await json(['apply', older.slice(-8)]);
  for (const ref of ['last', newer.slice(-8)]) {
    const review = await json(['review', '--scope', 'run', '--ref', ref, '--agents', 'codex', '--verify', 'none']);
    expect(review.change.description).toContain(newer);
  }
  expect((await json(['apply', 'last'])).runId).toBe(newer);
  await json(['apply', older, '--undo']);
  await json(['apply', older]);
  expect((await json(['apply', 'last', '--undo'])).runId).toBe(older);
  expect((await json(['apply', 'last', '--undo'])).error.message).toContain('nothing to undo');
  expect([has('older.txt'), has('newer.txt')]).toEqual([false, true]);
  expect((await json(['review', '--previous', newer.slice(-8)])).error.message).toBe(`Run ${newer} is no review.`);
});

test('the diff of last says so when apply last means another run, and a host can use a short id', async () => {
  const { cli, json, run, patch, hub } = await createBench();
  const showLast = async () => (await cli(['show', 'last', '--part', 'diff'])).stderr;
  const waiting = await patch('a.new');
  expect(await showLast()).toBe('');
  await run([]);
  expect(await showLast()).toContain(`show ${waiting} --part diff`);
  await json(['apply', 'last']);
  expect(await showLast()).not.toContain('apply last');
  expect(await hub.call('agent_result', { run_id: waiting.slice(-8) })).toMatchObject({ ok: true, runId: waiting });
});

test('a patch that was taken back does not make the next apply last ambiguous', async () => {
  const { json, patch, has } = await createBench();
  await patch('older.txt');
  await json(['apply', 'last']);
  await json(['apply', 'last', '--undo']);
  await patch('newer.txt');
  await json(['apply', 'last']);
  expect([has('older.txt'), has('newer.txt')]).toEqual([false, true]);
});

test.skipIf(lacks('terminal'))('on a terminal, an error and a review name a run by its short id', async () => {
  const bench = await createBench();
  const runId = await bench.patch('new.txt');
  await bench.json(['review', '--scope', 'run', '--ref', runId, '--agents', 'codex', '--verify', 'none']);
  const printed = (...args: string[]) => onTerminal(bench, args).catch(({ stdout }) => stdout);
  expect(await printed('apply', runId, '--undo')).toContain(`run ${runId.slice(-8)} is not applied`);
  expect(await printed('show', 'last')).toContain(`changes of run ${runId.slice(-8)}`);
});

test('a mistyped command, a review of a clean tree and a missing comma name the next step', async () => {
  const { json } = await createBench();
  expect((await json(['revew'])).error.message).toContain('Did you mean "review"?');
  expect((await json(['undo'])).error.message).toContain('"apply RUN --undo"');
  expect((await json(['review', '--previous', 'last'])).error.hint).toContain('scope "commit"');
  for (const command of ['compare', 'solve', 'review'])
    expect((await json([command, '--agents', 'codex', 'claude'])).error.hint).toContain('--agents codex,claude');
});

test('cancel last stops the latest run, and only names an older one that still works', async () => {
  const { json, run, gate } = await createBench();
  const older = await run(gate().steps, ['--background']);
  const newer = await run(gate().steps, ['--background']);
  expect(await json(['cancel', 'last'])).toMatchObject({ runId: newer, status: 'cancelled' });
  expect((await json(['cancel', 'last'])).error.hint).toContain(older.slice(-8));
  expect(await json(['cancel', older.slice(-8)])).toEqual(
    expect.objectContaining({ runId: older, status: 'cancelled' }),
  );
});

test.skipIf(lacks('shell'))(
  'a report is private and beside its record, and is opened where there is a browser',
  async () => {
    const { json, run, cli, stateDir, write, outside } = await createBench();
    const file = join(runFolder(stateDir, await run([])), 'report.html');
    expect(await json(['report', 'last'])).toEqual({ ok: true, file });
    expect(statSync(file).mode & 0o777).toBe(0o600);

    const BROWSER = write(join(outside, 'my $browser'), '#!/bin/sh\nprintf %s "$1" > "$0.opened"\n', 0o755);
    expect((await json(['report', 'last', '--open'], { env: { BROWSER } })).opened).toBe(true);
    await expect.poll(() => readFileSync(`${BROWSER}.opened`, 'utf8')).toBe(file);
    expect(await cli(['report', 'last', '--open'], { env: { BROWSER: join(outside, 'none') } })).toMatchObject({
      exitCode: 0,
      stdout: file,
      stderr: expect.stringContaining('was not found'),
    });
  },
);
