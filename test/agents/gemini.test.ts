import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { gemini } from '../../src/agents/gemini/agent.js';
import { pruneHistories } from '../../src/agents/histories.js';
import { byHand, replies, runGemini } from '../matrix/gemini-bench.js';
import { done, shownTo } from '../matrix/marks.js';
import { WRAPPERS } from '../sign-in/install-layouts.js';
import { has, lacks } from '../support/capabilities.js';
import { shortened } from '../support/durations.js';
import { leftOutIn, OVERSIZED } from '../support/left-out.js';
import { createWorkbench } from '../support/workbench.js';

const marksIn = (text) => [...new Set(text.match(/(?<=MARK_)[A-Z]+/g))].sort();
const lastRequest = (bench) => JSON.stringify(bench.model.turns.at(-1).body);
const copyIn = (prompt) => /which lies at (.*?)\. A path/.exec(prompt)?.[1];

function writeInstructions(bench) {
  bench.write(join(bench.home, '.gemini/GEMINI.md'), 'MARK_USER');
  bench.write(join(bench.home, '.gemini/installation_id'), 'MARK_HOME');
  bench.write('.gemini/settings.json', '{"context": {"fileName": ["AGENTS.md", "GEMINI.md"]}}');
  bench.write('AGENTS.md', 'MARK_NAMED');
  bench.write('GEMINI.md', '\uFEFFMARK_TOP\r\n@docs/more.md\r\n`@docs/code.md`\r\n');
  bench.write('docs/more.md', 'MARK_IMPORT @../../outside/secret.md @./installation_id @big.md');
  bench.write('docs/big.md', `MARK_BIG\n${OVERSIZED}`);
  bench.write('docs/code.md', 'MARK_CODE');
  bench.write('.gemini/skills/helper/SKILL.md', '---\nname: helper\ndescription: MARK_SKILL\n---\nHelp.');
  mkdirSync(join(bench.repo, 'sub'));
  symlinkSync(bench.write(join(bench.outside, 'secret.md'), 'MARK_OUTSIDE'), join(bench.repo, 'sub/GEMINI.md'));
  bench.git('add', '.');
  bench.git('commit', '-qm', 'Add instructions');
}

describe('the real Gemini CLI', () => {
  test.skipIf(lacks('symlinks'))(
    "gets its instructions, none from outside the roots, and in a review only the user's",
    async () => {
      const bench = await createWorkbench();
      writeInstructions(bench);
      const { warnings } = await runGemini(bench, { AGENT_SANDBOX: 'off' }, { cwd: join(bench.repo, 'sub') });
      expect(leftOutIn(warnings, bench.repo)).toEqual([
        expect.stringMatching(/^docs\/big.md: .* 256 KB/),
        expect.stringMatching(/^..\/outside\/secret.md: .* outside the allowed roots/),
      ]);
      expect(marksIn(lastRequest(bench))).toEqual(['IMPORT', 'NAMED', 'TOP', 'USER']);
      await bench.runCli('gemini', [], {
        input: 'Go',
        cwd: join(bench.repo, 'sub'),
        env: { GEMINI_CLI_TRUST_WORKSPACE: 'true' },
      });
      expect(marksIn(lastRequest(bench)), 'control').toEqual(['BIG', 'IMPORT', 'OUTSIDE', 'TOP', 'USER']);

      bench.model.turns.length = 0;
      bench.write('a.txt', 'beta\n');
      const finding = {
        file: 'a.txt',
        line: 1,
        quote: 'beta',
        severity: 'high',
        title: 'Wrong letter',
        detail: 'It was alpha.',
      };
      bench.model.play([
        { read: join(bench.repo, 'a.txt') },
        { text: JSON.stringify({ summary: 'One.', findings: [finding] }) },
      ]);
      const review = await (
        await bench.startHub()
      ).call('agent_review', { cwd: bench.repo, agents: ['gemini'], verify: 'none' });
      expect(review).toMatchObject({
        ok: true,
        reviewers: [{ status: 'succeeded' }],
        findings: [{ title: 'Wrong letter' }],
      });
      // The hub itself quotes the rules of the change's base in the prompt.
      const quoted = JSON.stringify(bench.model.turns[0].prompt).slice(1, -1);
      expect(marksIn(shownTo(bench).replaceAll(quoted, ''))).toEqual(['USER']);
    },
  );

  test.skipIf(lacks('shellInClis'))(
    'solves a task in a copy, and mends it in a second round of the same session',
    async () => {
      const bench = await createWorkbench();
      bench.write('check.sh', 'grep beta a.txt');
      let copy;
      bench.model.play(({ prompt, toolResults }) => {
        copy = copyIn(prompt) ?? copy;
        const content = prompt.includes('exited with 1') ? 'beta\n' : 'gamma\n';
        return (
          [{ write: { path: join(copy, 'a.txt'), content } }, { shell: 'sh check.sh' }][toolResults.length] ?? done
        );
      });
      const hub = await bench.startHub({ AGENT_ALLOW_WRITE: 'true', AGENT_UNSANDBOXED_CHECKS: 'true' });
      const result = await hub.call('agent_solve', {
        cwd: bench.repo,
        prompt: 'FIRST-ROUND',
        agents: ['gemini'],
        check: 'sh check.sh',
      });
      expect(result.candidates).toMatchObject([
        { member: 'gemini', runId: result.recommended, passed: true, rounds: 1 },
      ]);
      expect(lastRequest(bench)).toContain('FIRST-ROUND');
      if (has.bubblewrap) expect(replies(bench)[1]).toContain('Output: beta');
      expect(readFileSync(join(bench.repo, 'a.txt'), 'utf8')).toBe('alpha\n');
      await hub.call('agent_apply', { run_id: result.runId });
      expect(readFileSync(join(bench.repo, 'a.txt'), 'utf8')).toBe('beta\n');
    },
  );

  test('continues a session that was begun by hand, from another directory, and with a turn that was stopped', async () => {
    const bench = await createWorkbench();
    const { stdout } = await byHand(bench, ['--output-format', 'stream-json'], 'MARK_FIRST');
    const { session_id } = JSON.parse(stdout.split('\n')[0]);
    const hub = await bench.startHub();
    const run = (prompt, cwd) => hub.call('agent_run', { agent: 'gemini', prompt, cwd, session_id });
    const cancel = async () => hub.call('agent_cancel', { run_id: (await hub.call('agent_result')).runs[0].runId });
    bench.model.play([{ read: bench.write('sub/b.txt', 'MARK_READ') }, () => (void cancel(), { hang: true })]);
    expect(await run('MARK_STOPPED', bench.repo)).toMatchObject({ status: 'cancelled' });

    bench.model.play(() => done);
    expect(await run('MARK_LAST', join(bench.repo, 'sub'))).toMatchObject({ ok: true, sessionId: session_id });
    expect(marksIn(lastRequest(bench))).toEqual(['FIRST', 'LAST', 'READ', 'STOPPED']);

    const kept = () => readdirSync(join(bench.stateDir, 'gemini/sessions'));
    pruneHistories({ stateDir: bench.stateDir, agent: gemini }, 0, () => false);
    pruneHistories({ stateDir: bench.stateDir, agent: gemini }, Infinity, (id) => id === session_id);
    expect(kept()).toEqual([session_id]);
    pruneHistories({ stateDir: bench.stateDir, agent: gemini }, Infinity, () => false);
    expect(kept()).toEqual([]);
  });

  test('answers without a reply that broke off, and has a turn counted while it runs', async () => {
    const bench = await createWorkbench();
    const hub = await bench.startHub({ AGENT_DAILY_TOKENS: '300', ...shortened({ usagePoll: 100 }) });
    const run = (more = {}) => hub.call('agent_run', { agent: 'gemini', prompt: 'Go', cwd: bench.repo, ...more });
    const broken = { text: 'Half of', finish: 'MALFORMED_FUNCTION_CALL' };
    bench.model.play(() => (bench.model.turns.length === 1 ? broken : { text: 'Whole.' }));
    const first = await run();
    expect(first).toMatchObject({
      finalMessage: 'Whole.',
      warnings: [expect.stringContaining('began again')],
      model: 'gemini-2.5-pro',
      usage: { inputTokens: 200 },
    });

    bench.model.play([{ read: join(bench.repo, 'a.txt') }, { hang: true }]);
    const running = run({ session_id: first.sessionId });
    const spent = async () => JSON.parse((await bench.cli(['usage', '--json'])).stdout).total.inputTokens;
    await expect.poll(spent, { timeout: 60_000, interval: 1000 }).toBe(300);
    expect((await run()).error.code).toBe('budget_exceeded');
    const { runId } = (await hub.call('agent_result')).runs.find(({ status }) => status === 'running');
    await hub.call('agent_cancel', { run_id: runId });
    expect((await running).usage.inputTokens).toBe(100);
  });

  test('gives advice with no directory, on a model that it picks itself', async () => {
    const bench = await createWorkbench();
    bench.configure({ gemini: { model: { name: 'auto' } } });
    const hub = await bench.startHub({ DELEGATE_PROVIDER: 'gemini' });
    expect(JSON.stringify(await hub.callRaw('delegate', { mode: 'explain', input: 'Why?' }))).toContain(
      'Scripted answer.',
    );
    expect(shownTo(bench)).not.toContain(bench.repo);
  });

  test.skipIf(lacks('scripts', 'symlinks'))('starts behind a wrapper, which the hub sees through', async () => {
    const bench = await createWorkbench();
    bench.env.PATH = bench.systemPath;
    WRAPPERS['hand-written, with a file of variables'](bench, 'gemini');
    bench.model.play([{ status: 401, body: {} }]);
    const { error } = await runGemini(bench);
    expect(error).toMatchObject({ code: 'not_logged_in', hint: expect.not.stringContaining('cannot tell') });
    expect(bench.model.turns).toHaveLength(1);
  });

  test('has its login found by doctor, or missed', async () => {
    const bench = await createWorkbench();
    const missing = join(bench.root, 'missing');
    const env = Object.fromEntries(
      ['CODEX', 'OPENCODE', 'CLAUDE', 'COPILOT'].map((name) => [`AGENT_${name}_BIN`, missing]),
    );
    const doctor = async () => (await bench.cli(['doctor', '--verbose'], { env })).stdout;
    expect(await doctor()).toMatch(/gemini login +Found from inside a run[^]*gemini run +Starts/);
    bench.write(join(bench.home, '.gemini/.env'), '');
    expect(await doctor()).toMatch(/gemini login +None found/);
    expect(bench.model.turns).toEqual([]);
  });
});

test.skipIf(lacks('scripts'))('a Gemini CLI that is missing or too old is named', async () => {
  const bench = await createWorkbench();
  const program = join(bench.root, 'old/gemini');
  expect((await runGemini(bench, { AGENT_GEMINI_BIN: program })).error.code).toBe('gemini_not_found');
  bench.write(program, `#!/bin/sh\n[ "$1" = --version ] && echo 0.71.9 || touch ${bench.outside}/started`, 0o755);
  expect((await runGemini(bench, { AGENT_GEMINI_BIN: program })).error).toMatchObject({
    code: 'sandbox_unavailable',
    message: expect.stringContaining('(0.71.9) is too old'),
  });
  expect(existsSync(join(bench.outside, 'started'))).toBe(false);
});
