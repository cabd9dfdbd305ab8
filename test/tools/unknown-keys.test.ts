import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { TICKET_ARGUMENT } from '../../src/advice/transcript/ticket.js';
import { createFakeBench, WRITE } from '../support/fake.js';

const done = { answer: 'Done.' };
const writes = [{ shell: 'echo x > new.txt' }, done];
const refusal = (text) => ({ ok: false, error: { code: 'invalid_argument', message: expect.stringContaining(text) } });

test('a call that can write is refused for a key that names an argument or a value', async () => {
  const { run, hub, repo } = await createFakeBench();
  const isWritten = () => existsSync(join(repo, 'new.txt'));
  for (const [key, spelling] of [
    ['sessionId', 'session_id'],
    ['Session-ID', 'session_id'],
    ['worktree', 'isolation: "worktree"'],
    ['readOnly', 'mode: "read_only"'],
    ['ISOLATION', 'isolation'],
  ]) {
    expect(await run(writes, { ...WRITE, [key]: true })).toMatchObject(refusal(`"${key}" (use ${spelling})`));
  }
  const opencode = { cwd: repo, prompt: 'hi', auto_approve: true, autoApprove: false };
  expect(await hub.call('opencode_run', opencode)).toMatchObject(refusal('use auto_approve'));
  const notes = { session_id: 'a', openQuestions: 'b' };
  expect(await hub.call('update_advisor_session', notes)).toMatchObject(refusal('use open_questions'));
  expect((await hub.call('agent_result')).runs).toEqual([]);

  const { runId } = await run(writes, { ...WRITE, isolation: 'worktree' });
  expect(await hub.call('agent_apply', { run_id: runId, discard: true })).toMatchObject(refusal('action: "discard"'));
  expect(await hub.call('agent_apply', { run_id: runId, undo: true })).toMatchObject(refusal('action: "undo"'));
  expect(isWritten()).toBe(false);
  const applied = await hub.call('agent_apply', { run_id: runId, colour: 'red' });
  expect(applied).toMatchObject({ ok: true, warnings: ['Unknown arguments were ignored: "colour".'] });
  expect(isWritten()).toBe(true);
});

test('any other call goes on, with a warning that fits into its result', async () => {
  const { run, hub } = await createFakeBench({ AGENT_MAX_RESULT_CHARS: '10000' });
  const result = await run([{ answerRepeated: ['word ', 5000] }], { sessionId: 'x', constructor: 1 });
  expect(result.ok).toBe(true);
  expect(result.warnings).toContain('Unknown arguments were ignored: "sessionId" (use session_id), "constructor".');
  const many = Object.fromEntries(Array.from({ length: 1000 }, (_, index) => [`${index}`.repeat(100), 1]));
  const page = await hub.call('agent_result', { run_id: result.runId, part: 'answer', ...many });
  expect(page.warnings).toEqual([expect.stringContaining('and 990 more')]);
  for (const reply of [result, page]) expect(JSON.stringify(reply).length).toBeLessThanOrEqual(10_000);

  const missing = await hub.callRaw('agent_cancel', { runId: 'x' });
  expect(missing).toMatchObject({ isError: true, content: [{ text: expect.stringContaining('use run_id') }] });
});

test("the hook's hidden argument is no unknown key", async () => {
  const { hub } = await createFakeBench({ ADVISOR_PROVIDER: 'codex' });
  const consult = { session_id: 'a', kind: 'plan', question: 'Why?', [TICKET_ARGUMENT]: 'x', colour: 'red' };
  const { warnings } = await hub.call('consult_advisor', consult);
  expect(warnings).toContain('Unknown arguments were ignored: "colour".');
});
