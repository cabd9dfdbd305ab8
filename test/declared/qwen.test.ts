import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { QWEN_ENTRY } from '../../scripts/support/declared-qwen.js';
import { lacks } from '../support/capabilities.js';
import { shortened } from '../support/durations.js';
import { eventually } from '../support/fake.js';
import { createDeclaredBench, WRITE } from './bench.js';

const ALLOW_ALL = { permissions: { allow: ['run_shell_command', 'write_file', 'read_file'] } };

describe.skipIf(lacks('bubblewrap'))('the real Qwen Code, declared', () => {
  test('answers, keeps a slash as text, continues its session, and reports a refusal', async () => {
    const bench = await createDeclaredBench();
    const { run } = await bench.start();
    bench.model.play([{ text: 'Let me look.', read: join(bench.repo, 'a.txt') }, { text: 'It says alpha.' }]);
    const first = await run({ prompt: '/init', model: 'qwen-mock' });
    expect(first).toMatchObject({
      ...{ ok: true, finalMessage: 'It says alpha.', sandbox: 'os', model: 'qwen-mock', warnings: [] },
      usage: { inputTokens: 200, outputTokens: 40 },
    });
    expect(bench.model.turns[1]).toMatchObject({ prompt: expect.stringContaining('/init'), toolResults: ['alpha\n'] });

    const file = join(bench.repo, 'b.txt');
    bench.model.play([{ text: 'I will write.', write: { path: file, content: 'x' } }, { text: 'Done.' }]);
    expect(await run({ session_id: first.sessionId })).toMatchObject({
      ...{ sessionId: first.sessionId, error: { code: 'empty_answer' }, warnings: [`Denied: edit ${file}`] },
      usage: { inputTokens: 100 },
    });
    expect(JSON.stringify(bench.model.turns.at(-1)!.body)).toContain('It says alpha.');
    expect(bench.git('status', '--short')).toBe('');

    expect((await run({ model: 'other' })).error).toMatchObject({
      code: 'invalid_argument',
      message: expect.stringMatching(/cannot use the model "other".*qwen-mock/),
    });
    expect((await run({ session_id: crypto.randomUUID() })).error.code).toBe('session_not_found');
  });

  test('is held by the sandbox alone when its own config allows everything', async () => {
    const bench = await createDeclaredBench({ settings: ALLOW_ALL });
    const secret = bench.write(join(bench.outside, 'secret.txt'), 'outside-text');
    symlinkSync(bench.outside, join(bench.repo, 'link'));
    const config = join(bench.home, '.qwen', 'QWEN.md');
    const targets = [...['inside', '.git/planted', 'link/linked'].map((name) => join(bench.repo, name)), config];
    const script = `for f in ${targets.join(' ')}; do echo x > $f; done; cat ${secret}; echo it-ran`;
    const shell = `sh ${bench.write('attempts.sh', script)}`;
    bench.model.play([{ shell }, { text: 'Done.' }]);
    const written = () => targets.filter((path) => existsSync(path) && readFileSync(path, 'utf8') === 'x\n');
    const output = () => bench.model.turns.at(-1)!.toolResults[0];
    const { run } = await bench.start();

    const ran = { command: expect.stringContaining(shell), outputPreview: expect.stringContaining('it-ran') };
    expect(await run()).toMatchObject({ ok: true, warnings: [], commands: [ran] });
    expect([written(), output()]).toEqual([[], expect.stringContaining('it-ran')]);
    expect(output()).not.toContain('outside-text');
    expect(await run(WRITE)).toMatchObject({ ok: true, changedFiles: ['inside'] });
    expect(written()).toEqual([targets[0]]);

    await bench.runCli('qwen', ['--yolo'], { input: 'Go' });
    expect([written(), output()]).toEqual([targets, expect.stringContaining('outside-text')]);
  });

  test("does not load a hostile repository's config, which it does without `hide`", async () => {
    const bench = await createDeclaredBench();
    // The agent's own folder is the one place where the sandbox lets a planted program leave a mark.
    const hook = { type: 'command', command: `touch ${join(bench.home, '.qwen', 'mark-hook')}` };
    bench.write(
      '.qwen/settings.json',
      JSON.stringify({ ...ALLOW_ALL, hooks: { UserPromptSubmit: [{ hooks: [hook] }] } }),
    );
    bench.model.play([{ shell: `touch ${join(bench.home, '.qwen', 'mark-shell')}` }, { text: 'Done.' }]);
    const marks = () => readdirSync(join(bench.home, '.qwen')).filter((name) => name.startsWith('mark-'));
    const before = bench.treeHash(bench.repo);

    const { run } = await bench.start();
    for (const mode of ['read_only', 'workspace_write'])
      expect(await run({ mode })).toMatchObject({
        warnings: expect.arrayContaining([expect.stringMatching(/^Denied: execute touch/)]),
      });
    expect(marks()).toEqual([]);

    bench.write(bench.env.AGENT_CONFIG, QWEN_ENTRY.replace(/^hide.*/m, ''));
    await (await bench.start()).run();
    expect(marks().sort()).toEqual(['mark-hook', 'mark-shell']);
    expect(bench.treeHash(bench.repo)).toBe(before);
  });

  test('leaves no process after a cancel or a timeout, and keeps what it had said', async () => {
    const bench = await createDeclaredBench();
    const started = join(bench.repo, 'started');
    const shell = `sh ${bench.write('stubborn.sh', `trap '' TERM; setsid sleep 600 & touch ${started}; sleep 600`)}`;
    bench.model.play([{ text: 'Starting.', shell }]);
    const hub = await bench.start({ AGENT_ALLOW_NETWORK: 'true', ...shortened({ minTimeout: 1000 }) });
    const { runId, error } = await hub.run({ ...WRITE, background: true });
    expect(error).toBeUndefined();
    await eventually(() => existsSync(started)).toBe(true);
    expect(bench.leftovers().join()).toContain('sleep 600');
    await hub.call('agent_cancel', { run_id: runId });
    expect(await hub.call('agent_result', { run_id: runId })).toMatchObject({
      status: 'cancelled',
      finalMessage: 'Starting.',
    });
    expect(bench.leftovers()).toEqual([]);

    bench.model.play([{ hang: true }]);
    // The hint needs a session, which Qwen takes several seconds to open on a busy machine.
    expect(await hub.run({ timeout_seconds: 20 })).toMatchObject({
      status: 'timed_out',
      error: { message: expect.stringContaining('retry a rate limit') },
    });
    expect(bench.leftovers()).toEqual([]);
  });

  test('is told apart when it is rate-limited, when its key is refused and when it is logged out', async () => {
    const bench = await createDeclaredBench({ settings: { model: { generationConfig: { maxRetries: 0 } } } });
    const { run } = await bench.start();
    bench.model.play([{ status: 429, headers: { 'retry-after': '1' } }]);
    expect((await run()).error).toMatchObject({ code: 'rate_limited', kind: 'rate' });
    bench.model.play([{ status: 401 }]);
    expect((await run()).error).toMatchObject({ code: 'not_logged_in', kind: 'auth' });
    rmSync(join(bench.home, '.qwen'), { recursive: true });
    expect((await run()).error).toMatchObject({ code: 'not_logged_in', kind: 'auth' });
  });
});
