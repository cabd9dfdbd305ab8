import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createHub } from '../../src/hub/hub.js';
import { prune } from '../../src/runs/prune.js';
import { byHand, playAll, read, replies, runCopilot } from '../matrix/copilot-bench.js';
import { shownTo } from '../matrix/marks.js';
import { createWorkbench } from '../support/workbench.js';

describe('the real Copilot CLI', () => {
  test("has the user's and the project's instructions, except in a review", async () => {
    const bench = await createWorkbench();
    bench.write(join(bench.home, '.copilot/copilot-instructions.md'), 'RULE-user');
    bench.write(join(bench.home, '.copilot/instructions/more.instructions.md'), 'RULE-more');
    bench.write('AGENTS.md', 'RULE-agents');
    bench.write('.github/copilot-instructions.md', 'RULE-github');
    bench.write('deep/AGENTS.md', 'RULE-deep');
    const file = bench.write('deep/b.txt', 'beta\n');
    bench.git('add', '.');
    bench.git('commit', '-qm', 'Add rules');
    bench.write('a.txt', 'changed\n');
    bench.model.play([{ read: file }, { text: '{"verdict": "approve", "summary": "Fine.", "findings": []}' }]);
    const rules = () => [...new Set(shownTo(bench).match(/(?<=RULE-)\w+/g))].sort();
    const hub = await bench.startHub();
    const review = await hub.call('agent_review', { agents: ['copilot'], cwd: bench.repo });
    expect(review.error ?? review.ok).toBe(true);
    // The hub itself quotes the rules of the change's base in its prompt.
    const { system, toolResults, body } = bench.model.turns.at(-1);
    expect(JSON.stringify([system, toolResults, body.messages.slice(2)])).not.toContain('RULE-');
    bench.model.turns.length = 0;
    await runCopilot(bench);
    expect(rules()).toEqual(['agents', 'deep', 'github', 'more', 'user']);
  });

  test('says when it used another model than the one asked for', async () => {
    const bench = await createWorkbench();
    const hub = await bench.startHub();
    const warningsFor = async (model: string) =>
      (await hub.call('agent_run', { agent: 'copilot', cwd: bench.repo, prompt: 'Go', model })).warnings;
    expect(await warningsFor('unknown')).toEqual([expect.stringContaining('asked for the model unknown, and used')]);
    expect(await warningsFor('mock/copilot-model')).toEqual([]);
  });

  test('joins an answer that passes the output limit, and counts all its requests', async () => {
    const bench = await createWorkbench();
    let count = 0;
    const usage = { prompt_tokens_details: { cached_tokens: 30 } };
    bench.model.play(() => ({ text: `part ${++count}; `, usage, finish: count < 3 ? 'length' : undefined }));
    const tokens = { inputTokens: 300, cachedInputTokens: 90, outputTokens: 60 };
    expect(await runCopilot(bench, {}, { effort: 'low' })).toMatchObject({
      ok: true,
      finalMessage: expect.stringMatching(/^part 1; part 2; part 3;/),
      model: 'copilot-model',
      usage: { ...tokens, byModel: { 'copilot-model': tokens } },
    });
  });

  test('continues a session that began by hand elsewhere, and its history is pruned with it', async () => {
    const bench = await createWorkbench();
    const id = randomUUID();
    const outside = bench.write(join(bench.outside, 'b.txt'), 'OUTSIDE');
    await byHand(bench, ['--session-id', id, '--allow-all', '-C', bench.outside]);
    playAll(bench, [read(outside), read(join(bench.repo, 'a.txt'))]);
    const result = await runCopilot(bench, { AGENT_SANDBOX: 'off' }, { session_id: id });
    expect(result).toMatchObject({ ok: true, sessionId: id, usage: { inputTokens: 200 } });
    expect(JSON.stringify(bench.model.turns.at(-1).body)).toContain('Scripted answer.');
    expect(String(replies(bench)).match(/OUTSIDE|alpha/g)).toEqual(['alpha']);

    const histories = () => readdirSync(join(bench.stateDir, 'copilot/sessions'));
    await prune(createHub(bench.env), Date.now() - 3_600_000);
    expect(histories()).toEqual([id]);
    await prune(createHub(bench.env), Date.now() + 3_600_000);
    expect(histories()).toEqual([]);
  });

  test('gives advice', async () => {
    const bench = await createWorkbench();
    const hub = await bench.startHub({ ADVISOR_PROVIDER: 'copilot' });
    await hub.call('consult_advisor', { session_id: 'one', kind: 'plan', question: 'WHICH-WAY' });
    expect(bench.model.turns[0]).toMatchObject({ agent: 'copilot', prompt: expect.stringContaining('WHICH-WAY') });
  });

  test('is unpacked outside the sandbox, although its version is known', async () => {
    const bench = await createWorkbench();
    await runCopilot(bench);
    const cache = join(bench.root, 'cache');
    expect(await runCopilot(bench, { COPILOT_PKG_CACHE_HOME: cache })).toMatchObject({ ok: true });
    expect(existsSync(join(cache, 'pkg'))).toBe(true);
  });
});

test('a missing Copilot CLI is named, with how to install it', async () => {
  const bench = await createWorkbench();
  const { error } = await runCopilot(bench, { AGENT_COPILOT_BIN: join(bench.root, 'missing') });
  expect(error).toMatchObject({ code: 'copilot_not_found', hint: expect.stringContaining('@github/copilot') });
});
