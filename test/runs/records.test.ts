import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fitResult } from '../../src/tools/results/fit-result.js';
import { createHub } from '../../src/hub/hub.js';
import { prune } from '../../src/runs/prune.js';
import { readRecord } from '../../src/records/store.js';
import { lacks } from '../support/capabilities.js';
import { createFakeBench, eventually, fakePrompt, WRITE } from '../support/fake.js';

const done = { answer: 'Done.' };

test('a large result gives up its activity before its answer, and its pages join to the exact whole', async () => {
  const { run, hub } = await createFakeBench({ AGENT_MAX_RESULT_CHARS: '5000' });
  const noisy = { flood: { lines: 40, lineBytes: 1000 } };
  const short = await run([noisy, { answerRepeated: ['x', 3000] }]);
  expect(short).toMatchObject({
    finalMessage: 'x'.repeat(3000),
    truncated: true,
    warnings: [expect.stringContaining('commands')],
  });
  expect(short.nextOffset).toBeUndefined();

  const unit = '😀"\n\u0001é';
  const long = await run([noisy, { answerRepeated: [unit, 6000] }]);
  const readOn = async (part, start, from) => {
    let text = start;
    for (let offset = from; offset !== undefined;) {
      const page = await hub.call('agent_result', { run_id: long.runId, part, offset });
      expect(JSON.stringify(page).length).toBeLessThanOrEqual(5000);
      expect(page.text.isWellFormed()).toBe(true);
      [text, offset] = [text + page.text, page.nextOffset];
    }
    return text;
  };
  expect(JSON.stringify(long).length).toBeLessThanOrEqual(5000);
  expect(await readOn('answer', long.finalMessage, long.nextOffset)).toBe(unit.repeat(6000));
  expect(JSON.parse(await readOn('summary', '', 0)).commands).toHaveLength(40);
});

test('a comparison shares the room between its answers', async () => {
  const { hub, repo } = await createFakeBench();
  const prompt = fakePrompt({ answerRepeated: ['word ', 200_000] });
  const compared = await hub.call('agent_compare', { cwd: repo, prompt, agents: ['codex:a', 'codex:b'] });
  expect(JSON.stringify(compared).length).toBeLessThanOrEqual(40_000);
  for (const { result } of compared.results) {
    expect(result.nextOffset).toBe(result.finalMessage.length);
    expect(result.nextOffset).toBeGreaterThan(18_000);
  }
});

test('any result fits', () => {
  const property = fc.property(
    fc.array(fc.jsonValue(), { maxLength: 40 }),
    fc.nat(20_000),
    fc.nat(4000),
    (junk, length, room) => {
      const result = {
        ok: true,
        runId: 'id',
        status: 'succeeded',
        finalMessage: '"'.repeat(length),
        junk,
        commands: junk,
      };
      const fitted = fitResult(result, 1000 + room);
      expect(JSON.stringify(fitted).length).toBeLessThanOrEqual(1000 + room);
      expect(fitted).toMatchObject({ ok: true, runId: 'id' });
    },
  );
  fc.assert(property, { seed: 5, numRuns: 100 });
});

test.skipIf(lacks('modes'))('all that is stored is private to the user', async () => {
  const { run, stateDir } = await createFakeBench();
  await run([{ shell: 'echo x > b.txt' }, done], WRITE);
  const entries = ['.', ...readdirSync(stateDir, { recursive: true })];
  expect(entries.length).toBeGreaterThan(10);
  expect(entries.filter((entry) => statSync(join(stateDir, entry)).mode & 0o077)).toEqual([]);
});

test('a damaged record, or one of a later version, hides no other', async () => {
  const bench = await createFakeBench();
  const [cut, later, noResult, whole] = [
    await bench.run([done]),
    await bench.run([done]),
    await bench.run([done]),
    await bench.run([done]),
  ];
  const file = ({ runId }, name = 'record.json') => join(bench.stateDir, 'runs', runId, name);
  bench.write(file(cut), '{"version":1,"ru');
  bench.write(file(later), readFileSync(file(later), 'utf8').replace('"version":1', '"version":2'));
  bench.write(file(noResult, 'result.json'), '');

  expect((await bench.hub.call('agent_result')).runs.map(({ runId }) => runId)).toEqual([whole.runId, noResult.runId]);
  const { results } = await bench.hub.call('agent_result', {
    run_id: [cut.runId, '../probes', noResult.runId, whole.runId],
  });
  const notFound = { error: { code: 'run_not_found' } };
  expect(results).toMatchObject([notFound, notFound, { finalMessage: 'Done.' }, whole]);
});

test('a state folder that cannot be written costs the record, not the answer', async () => {
  const bench = await createFakeBench();
  const hub = await bench.startHub({ AGENT_STATE_DIR: join(bench.write(join(bench.outside, 'file'), ''), 'state') });
  const saved = { ok: true, warnings: [expect.stringContaining('record could not be saved')] };
  expect(await hub.run([done])).toMatchObject({ ...saved, finalMessage: 'Done.' });
  expect(await hub.call('opencode_run', { cwd: bench.repo, prompt: 'hi' })).toMatchObject(saved);
  // Neither a lock nor a job can do without it.
  expect((await hub.run([done], WRITE)).error.code).toBe('storage_failed');
  expect((await hub.run([done], { background: true })).error.code).toBe('storage_failed');
});

test('a hub shows and continues only what lies inside its own roots', async () => {
  const bench = await createFakeBench();
  const { runId, sessionId } = await bench.run([done]);
  const other = await bench.startHub({ AGENT_ALLOWED_ROOTS: bench.outside });
  expect((await other.call('agent_result')).runs).toEqual([]);
  for (const tool of ['agent_result', 'agent_cancel', 'agent_apply']) {
    expect((await other.call(tool, { run_id: runId })).error.code).toBe('run_not_found');
  }
  expect((await other.run([done], { cwd: bench.outside, session_id: sessionId })).error.code).toBe('session_not_found');
  expect((await bench.run([done], { session_id: sessionId })).ok).toBe(true);
});

test('pruning removes old records, but neither a waiting patch nor a running run', async () => {
  const bench = await createFakeBench();
  const isolated = { ...WRITE, isolation: 'worktree' };
  const old = await bench.run([done]);
  const unchanged = await bench.run([done], isolated);
  const waiting = await bench.run([{ shell: 'echo x > b.txt' }, done], isolated);
  const gate = bench.gate();
  const running = bench.run([...gate.steps, done]);
  await gate.reached();

  await prune(createHub(bench.env), Date.now() - 3_600_000);
  expect((await bench.hub.call('agent_result', { run_id: old.runId })).ok).toBe(true);
  await prune(createHub(bench.env), Date.now() + 1000);
  gate.open();
  const kept = [(await running).runId, waiting.runId];
  expect((await bench.hub.call('agent_result')).runs.map(({ runId }) => runId)).toEqual(kept);
  expect(existsSync(unchanged.worktree)).toBe(false);
  expect((await bench.hub.call('agent_apply', { run_id: waiting.runId })).changedFiles).toEqual(['b.txt']);
});

test('a list of runs that cannot fit still gives the status of each', async () => {
  const { run, hub } = await createFakeBench({ AGENT_MAX_RESULT_CHARS: '1000' });
  const { runId } = await run([{ answer: 'A' }]);
  const { results } = await hub.call('agent_result', { run_id: Array(8).fill(runId) });
  expect(results).toEqual(Array(8).fill({ ok: true, runId, status: 'succeeded' }));
});

test('spend that was reported counts although the job is then killed', async () => {
  const bench = await createFakeBench();
  const usage = { input_tokens: 4500, cached_input_tokens: 0, output_tokens: 7 };
  const gate = bench.gate();
  // More work after what looked like the end keeps the run open.
  const steps = [{ emit: { type: 'turn.completed', usage } }, { emit: { type: 'item.started', item: {} } }];
  const { runId } = await bench.run([...steps, ...gate.steps], { background: true });
  await eventually(() => readRecord(bench.stateDir, runId).usage?.inputTokens).toBe(4500);
  process.kill(readRecord(bench.stateDir, runId).owner.pid, 'SIGKILL');

  const spent = { inputTokens: 4500, outputTokens: 7 };
  const result = await bench.hub.call('agent_result', { run_id: runId, wait_seconds: 60 });
  expect(result).toMatchObject({ status: 'interrupted', usage: spent });
  expect(JSON.parse((await bench.cli(['usage', '--json'])).stdout).total).toMatchObject(spent);
});
