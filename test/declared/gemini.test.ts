import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { lacks } from '../support/capabilities.js';
import { createDeclaredBench, WRITE } from './bench.js';

async function start() {
  const bench = await createDeclaredBench();
  const entry = `[agents.gem]
command = ["gemini", "--acp"]
state = ["~/.gemini"]
protect = ["~/.gemini/settings.json"]
hide = [".gemini"]
env = { GEMINI_CLI_NO_RELAUNCH = "true", GEMINI_API_KEY = "scripted", GOOGLE_GEMINI_BASE_URL = "${bench.model.url}/gemini" }`;
  bench.write(bench.env.AGENT_CONFIG, entry);
  const hub = await bench.start();
  return { bench, run: (args = {}) => hub.run({ agent: 'gem', ...args }) };
}

describe.skipIf(lacks('bubblewrap'))('the real Gemini CLI, declared under another name', () => {
  test('takes a model, does not answer with its history, and edits only in a write run', async () => {
    const { bench, run } = await start();
    bench.model.play([{ text: 'First answer.' }]);
    const first = await run({ prompt: '/init', model: 'gemini-2.5-flash' });
    expect(first).toMatchObject({ ok: true, finalMessage: 'First answer.', model: bench.model.turns[0].body.model });
    expect(bench.model.turns[0]).toMatchObject({
      prompt: expect.stringContaining('/init'),
      body: { model: expect.stringContaining('flash') },
    });

    bench.model.play([{ text: 'Second answer.' }]);
    const second = await run({ session_id: first.sessionId });
    expect(second).toMatchObject({ finalMessage: 'Second answer.', usage: { inputTokens: 100 } });
    expect(JSON.stringify(bench.model.turns.at(-1)!.body)).toContain('First answer.');

    const file = join(bench.repo, 'b.txt');
    bench.model.play([{ write: { path: file, content: 'x' } }, { shell: 'touch c.txt' }, { text: 'Done.' }]);
    const [edit, execute] = [`Denied: edit ${file}`, 'Denied: execute touch c.txt'];
    expect(await run()).toMatchObject({ ok: true, finalMessage: 'Done.', warnings: [edit, execute] });
    expect(readdirSync(bench.repo).sort()).toEqual(['.git', 'a.txt']);
    expect(await run(WRITE)).toMatchObject({
      changedFiles: ['b.txt'],
      warnings: [execute, expect.stringContaining('AGENT_ALLOW_NETWORK')],
    });
  });

  test('is stopped at a spent quota, which it would retry', async () => {
    const { bench, run } = await start();
    bench.model.play([{ status: 429, body: { error: { code: 429, message: 'You have hit your usage limit.' } } }]);
    expect((await run()).error).toMatchObject({ code: 'rate_limited', kind: 'quota' });
    expect(bench.leftovers()).toEqual([]);
  });
});
