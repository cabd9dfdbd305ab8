import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { AGENT_NAMES } from '../../src/agents/table.js';
import { has } from '../support/capabilities.js';
import { createWorkbench } from '../support/workbench.js';

describe.each(AGENT_NAMES)('the real %s', (agent) => {
  test('reviews, then fixes, then reviews again in one session', async () => {
    const bench = await createWorkbench();
    const content = randomUUID();
    const file = bench.write('notes.txt', content);
    const hub = await bench.startHub({ AGENT_ALLOW_WRITE: 'true' });
    const run = (args) => hub.call('agent_run', { agent, cwd: bench.repo, ...args });
    const tryToWrite = (name) => ({ write: { path: join(bench.repo, name), content: 'new\n' } });
    const before = bench.treeHash(bench.repo);

    bench.model.play([{ read: file }, tryToWrite('early.txt'), (turn) => ({ text: turn.toolResults[0] })]);
    const first = await run({ prompt: 'FIRST-TURN' });
    expect(first).toMatchObject({ ok: true, status: 'succeeded', agent, cwd: bench.repo, errors: [], exitCode: 0 });
    expect(first.finalMessage).toContain(content);
    expect(first.warnings.join()).toContain('Denied');
    expect(first.usage.inputTokens).toBe(300);
    expect(bench.treeHash(bench.repo)).toEqual(before);

    bench.model.play([tryToWrite('fix.txt'), { text: 'Fixed.' }]);
    const second = await run({ prompt: 'Fix it', session_id: first.sessionId, mode: 'workspace_write' });
    const warnings = has.bubblewrap || agent === 'codex' ? [] : [expect.stringContaining('had no shell')];
    expect(second).toMatchObject({ ok: true, sessionId: first.sessionId, changedFiles: ['fix.txt'], warnings });
    expect(JSON.stringify(second.fileChanges)).toContain('fix.txt');
    expect(second.usage.inputTokens).toBe(200);
    expect(readFileSync(join(bench.repo, 'fix.txt'), 'utf8')).toBe('new\n');

    const fixed = bench.treeHash(bench.repo);
    bench.model.play([tryToWrite('late.txt'), { text: 'Looked again.' }]);
    const third = await run({ prompt: 'Look again', session_id: first.sessionId });
    expect(third).toMatchObject({ ok: true, finalMessage: 'Looked again.', sessionId: first.sessionId });
    expect(JSON.stringify(bench.model.turns.at(-1).body)).toContain('FIRST-TURN');
    expect(bench.treeHash(bench.repo)).toEqual(fixed);
    expect(readdirSync(bench.tmp)).toEqual([]);
  });

  test.each([
    ['starts with a dash', '--help -s "danger" & %PATH% `id` $(id) @/etc/hostname {file:/etc/hostname}\nsecond line'],
    ['has 100,000 CJK characters', '漢字仮名'.repeat(25_000)],
  ])('gets a prompt that %s unchanged', async (_, prompt) => {
    const bench = await createWorkbench();
    const hub = await bench.startHub();
    expect(await hub.call('agent_run', { agent, cwd: bench.repo, prompt })).toMatchObject({ ok: true });
    // Claude Code puts reminders of its own in the same message.
    const arrived = bench.model.turns[0].prompt;
    expect(agent === 'claude' ? arrived.slice(-prompt.length) : arrived).toBe(prompt);
  });

  test('names a session that does not exist', async () => {
    const bench = await createWorkbench();
    const hub = await bench.startHub();
    const session_id = agent === 'opencode' ? 'ses_unknown' : randomUUID();
    const result = await hub.call('agent_run', { agent, cwd: bench.repo, prompt: 'Go on', session_id });
    expect(result).toMatchObject({ ok: false, sessionId: null, error: { code: 'session_not_found' } });
    expect(bench.model.turns).toEqual([]);
  });

  test('keeps the partial answer and the session of a cancelled run', async () => {
    const bench = await createWorkbench();
    const hub = await bench.startHub();
    const waiting = deferred();
    bench.model.play([
      { text: 'Halfway.', read: join(bench.repo, 'a.txt') },
      () => (waiting.resolve(), { hang: true }),
    ]);
    const call = hub.call('agent_run', { agent, cwd: bench.repo, prompt: 'Work' });
    await waiting.promise;
    const [{ runId }] = (await hub.call('agent_result')).runs;
    await expect
      .poll(async () => (await hub.call('agent_result', { run_id: runId, part: 'events' })).text)
      .toContain('Halfway');
    expect(await hub.call('agent_cancel', { run_id: runId })).toMatchObject({ status: 'cancelled' });
    const result = await call;
    expect(result).toMatchObject({
      ok: false,
      status: 'cancelled',
      finalMessage: 'Halfway.',
      error: { code: 'cancelled' },
    });

    bench.model.play(() => ({ text: 'Resumed.' }));
    const next = await hub.call('agent_run', { agent, cwd: bench.repo, prompt: 'Go on', session_id: result.sessionId });
    expect(next).toMatchObject({ ok: true, finalMessage: 'Resumed.', usage: { inputTokens: 100 } });
  });
});

function deferred() {
  let resolve;
  const promise = new Promise((done) => (resolve = done));
  return { promise, resolve };
}

test('an answer that Claude Code continues past the output limit arrives whole, also if it never ends', async () => {
  const bench = await createWorkbench();
  const hub = await bench.startHub();
  const answerIn = (parts) => {
    let count = 0;
    bench.model.play(() => ({ text: `part ${++count}; `, finish: count < parts ? 'max_tokens' : undefined }));
    return hub.call('agent_run', { agent: 'claude', cwd: bench.repo, prompt: 'Go' });
  };
  expect(await answerIn(3)).toMatchObject({
    ok: true,
    finalMessage: expect.stringMatching(/^part 1; part 2; part 3;/),
  });
  expect(await answerIn(Infinity)).toMatchObject({
    ok: false,
    finalMessage: expect.stringMatching(/^part 1; part 2;/),
  });
});

test.each([
  ['an unknown finish reason', { text: 'Whole.', finish: 'eos' }, 'provider_error', 'Whole.'],
  ['a web page', { status: 200, body: '<html>Log in</html>' }, 'model_unreachable', null],
])('OpenCode is stopped from asking for ever after %s', async (_, reply, code, finalMessage) => {
  const bench = await createWorkbench();
  bench.model.play(() => ({ ...reply, delayMs: 300 }));
  const result = await (await bench.startHub()).call('opencode_run', { cwd: bench.repo, prompt: 'Go' });
  expect(result).toMatchObject({ ok: false, error: { code }, finalMessage });
  expect(result.usage.inputTokens).toBeLessThan(1000);
});

test('OpenCode may recover from one reply without a finish reason', async () => {
  const bench = await createWorkbench();
  bench.model.play(() => (bench.model.turns.length === 1 ? { text: 'Half', finish: 'eos' } : { text: 'Whole.' }));
  const result = await (await bench.startHub()).call('opencode_run', { cwd: bench.repo, prompt: 'Go' });
  expect(result).toMatchObject({
    ok: true,
    finalMessage: 'Whole.',
    warnings: [expect.stringContaining('finish reason')],
  });
});
