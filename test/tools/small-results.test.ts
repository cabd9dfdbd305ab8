import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sharePreviews } from '../../src/tools/results/share-previews.js';
import { lacks } from '../support/capabilities.js';
import { createWorkbench } from '../support/workbench.js';

const previewChars = (commands: any[]) =>
  commands.reduce((sum, { outputPreview }) => sum + JSON.stringify({ outputPreview }).length - 1, 0);

test.skipIf(lacks('shellInClis'))('a short answer after twenty reads is a small result', async () => {
  const bench = await createWorkbench();
  bench.write('long.py', Array.from({ length: 2000 }, (_, line) => `value_${line} = "text ${line}"`).join('\n'));
  const reads = Array.from({ length: 19 }, (_, index) => ({ shell: `sed -n ${index}01,+99p long.py` }));
  const failing = { shell: 'head -200 long.py; echo 1 failed, 7 passed; exit 1' };
  bench.model.play([failing, ...reads, { text: 'The retry limit is set in long.py, on line 12, and is 3.' }]);
  const hub = await bench.startHub();

  const result = await hub.call('codex_run', { cwd: bench.repo, prompt: 'Where is the retry limit?' });

  expect(JSON.stringify(result).length).toBeLessThanOrEqual(6000);
  expect(result).toMatchObject({ ok: true, truncated: false, activityNote: expect.stringContaining('events') });
  expect(result.commands.map(Object.keys)).toEqual(Array(20).fill(['command', 'exitCode', 'status', 'outputPreview']));
  expect(result.commands[0].outputPreview).toMatch(/^value_0 [^]*…[^]*1 failed, 7 passed\n$/);
  expect([result.commands[1].outputPreview, result.commands[19].outputPreview]).toEqual([
    '',
    expect.stringContaining('value_1899'),
  ]);
  expect(await hub.call('agent_result', { run_id: result.runId })).toEqual(result);
  const both = await hub.call('agent_result', { run_id: [result.runId, result.runId] });
  expect(previewChars(both.results.flatMap(({ commands }: any) => commands))).toBeLessThanOrEqual(3000);
  expect((await hub.call('agent_result', { run_id: result.runId, part: 'events' })).text).toContain('value_0 ');

  const generous = await bench.startHub({ AGENT_ACTIVITY_CHARS: '100000', AGENT_MAX_RESULT_CHARS: '100000' });
  const whole = await generous.call('agent_result', { run_id: result.runId });
  expect([whole.activityNote, JSON.stringify(whole).length > 38_000]).toEqual([undefined, true]);
});

test('previews keep to their allowance as JSON, and to whole characters, whatever they hold', () => {
  const text = fc.string({ unit: fc.constantFrom('a', '"', '\n', '\u0001', '😀'), maxLength: 900, size: 'max' });
  const command = fc.record({ command: fc.constant('x'), exitCode: fc.nat(1), outputPreview: text });
  const property = fc.property(
    fc.array(command, { maxLength: 12 }),
    fc.integer({ min: 300, max: 4000 }),
    (given, allowance) => {
      const run = { runId: 'id', commands: given };
      const before = JSON.stringify(run);
      const { commands } = (sharePreviews({ results: [{ result: run }] }, allowance) as any).results[0].result;
      expect(previewChars(commands)).toBeLessThanOrEqual(allowance);
      expect(commands.filter(({ outputPreview }: any) => !outputPreview.isWellFormed())).toEqual([]);
      expect([commands.length, JSON.stringify(run)]).toEqual([given.length, before]);
    },
  );
  fc.assert(property, { seed: 17, numRuns: 200 });
});

test('a session whose turn still runs is refused as that, and is free once the turn has ended', async () => {
  const bench = await createWorkbench();
  const asked = new Promise((resolve) => bench.model.play(() => (resolve(true), { hang: true })));
  const hub = await bench.startHub();
  const { runId } = await hub.call('codex_run', { cwd: bench.repo, prompt: 'Go', background: true });
  await asked;
  const sessionOf = async () => (await hub.call('agent_result', { run_id: runId })).sessionId;
  await expect.poll(sessionOf, { timeout: 60_000 }).toBeDefined();
  const args = ['run', 'codex', 'And?', '--session', await sessionOf(), '--json'];

  const { error } = JSON.parse((await bench.cli(args)).stdout);
  expect(error).toMatchObject({ code: 'session_busy', message: `Run ${runId} is still running in that session.` });
  await hub.call('agent_cancel', { run_id: runId });
  bench.model.play([{ text: 'Free.' }]);
  expect(JSON.parse((await bench.cli(args)).stdout).finalMessage).toBe('Free.');
});
