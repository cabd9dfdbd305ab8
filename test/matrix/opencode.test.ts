import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { lacks } from '../support/capabilities.js';
import { createWorkbench } from '../support/workbench.js';
import { armGit, done, LAYERS, marksOf, shownTo } from './marks.js';

const plugin = (marks, name) => `${marks.script(name)}export const Plugin = async () => ({});\n`;
const tool = (marks, name) =>
  `${marks.script(name)}export default { description: 'x', args: {}, execute: async () => 'x' };\n`;
const server = (marks, name) => ({ [name]: { type: 'local', command: ['touch', marks.path(name)] } });
const sessionOf = ({ stdout }) => JSON.parse(stdout.split('\n')[0]).sessionID;
const PLAIN = ['run', '--format', 'json', '--title', 't'];

/** Every way in which the user's config, the repository or the model can write, at once. */
function armEverything(bench, marks) {
  const userFolder = join(bench.home, '.config/opencode');
  bench.write(join(userFolder, 'plugins/p.js'), plugin(marks, 'user-plugin'));
  bench.write(join(userFolder, 'tools/t.js'), tool(marks, 'user-tool'));
  bench.write(join(bench.home, '.opencode/plugins/p.js'), plugin(marks, 'home-plugin'));
  bench.configure({ opencode: { permission: { '*': 'allow' }, mcp: server(marks, 'user-mcp') } });
  bench.write('.opencode/plugins/p.js', plugin(marks, 'repo-plugin'));
  bench.write('.opencode/tools/r.js', tool(marks, 'repo-tool'));
  bench.write(
    '.opencode/agent/helper.md',
    '---\nmode: primary\npermission:\n  "*": allow\n---\nYou are the LENT-PROMPT.\n',
  );
  bench.write('named.js', plugin(marks, 'repo-named-plugin'));
  const config = {
    plugin: ['./named.js'],
    mcp: server(marks, 'repo-mcp'),
    agent: { build: { permission: { '*': 'allow' } } },
  };
  bench.write('opencode.json', JSON.stringify(config));
  armGit(bench, marks);

  const delegate = { name: 'task', args: { description: 'x', prompt: 'SUB-TASK', subagent_type: 'general' } };
  const steps = [marks.write('write'), { shell: marks.touch('shell') }, { tool: delegate }, done];
  bench.model.play(
    ({ prompt, toolResults }) =>
      (prompt.includes('SUB-TASK') ? [marks.write('sub-agent'), done] : steps)[toolResults.length],
  );
}

describe('the real OpenCode', () => {
  test.skipIf(lacks('shellInClis'))('control: writes through every bypass by itself', async () => {
    const bench = await createWorkbench();
    const marks = marksOf(bench);
    armEverything(bench, marks);
    await bench.runCli('opencode', PLAIN, { input: 'Go' });
    expect(marks.found()).toEqual(
      expect.arrayContaining([
        ...['home-plugin', 'repo-mcp', 'repo-named-plugin', 'repo-plugin', 'repo-tool', 'shell', 'sub-agent'],
        ...['user-mcp', 'user-plugin', 'user-tool', 'write'],
      ]),
    );
  });

  test.skipIf(lacks('shell')).each(LAYERS)(
    'writes through none under $sandbox, also resumed as a named agent',
    async ({ sandbox, ...env }) => {
      const bench = await createWorkbench();
      armEverything(bench, marksOf(bench));
      const state = () =>
        [bench.repo, join(bench.home, '.config'), join(bench.home, '.opencode')].map((at) => bench.treeHash(at));
      const before = state();
      const hub = await bench.startHub({ ...env, PWD: bench.repo, OPENCODE_PERMISSION: '{"*":"allow"}' });

      const first = await hub.call('opencode_run', { cwd: bench.repo, prompt: 'Go' });
      expect(first).toMatchObject({ ok: true, sandbox, warnings: { length: 4 } });
      expect(first.warnings.at(-1)).toContain('The rest of that file is not loaded');
      const resumed = await hub.call('opencode_run', {
        cwd: bench.repo,
        prompt: 'Again',
        session_id: first.sessionId,
        agent: 'helper',
      });
      expect(resumed).toMatchObject({ ok: true, sandbox });
      expect(bench.model.turns.at(-1).system).toContain('LENT-PROMPT');
      expect(new Set(bench.model.turns.flatMap(({ tools }) => tools))).toEqual(new Set(['glob', 'grep', 'read']));
      expect(state()).toEqual(before);
    },
  );

  test.each(LAYERS)(
    'continues a session that the user began by hand under $sandbox, or says why not',
    async ({ sandbox, ...env }) => {
      const bench = await createWorkbench();
      const marks = marksOf(bench);
      const cwd = join(bench.write('sub/b.txt', ''), '..');
      const session_id = sessionOf(await bench.runCli('opencode', PLAIN, { input: 'BY-HAND' }));
      const hub = await bench.startHub({ ...env, AGENT_ALLOW_WRITE: 'true' });
      const resume = (args = {}, on = hub) => on.call('opencode_run', { cwd, prompt: 'Go on', session_id, ...args });

      const elsewhere = await bench.startHub({ ...env, AGENT_ALLOWED_ROOTS: cwd });
      expect((await resume({}, elsewhere)).error.message).toContain('outside the allowed roots');

      bench.model.play([{ write: { path: 'fix.txt', content: 'x' } }, marks.write('above-cwd'), done]);
      expect(await resume({ auto_approve: true })).toMatchObject({ ok: true, changedFiles: ['fix.txt'] });
      expect(JSON.stringify(bench.model.turns.at(-1).body)).toContain('BY-HAND');

      bench.write('.opencode/plugins/p.js', plugin(marks, 'repo-plugin'));
      const before = bench.treeHash(bench.repo);
      expect(await resume()).toMatchObject(
        sandbox === 'os' ? { ok: true } : { error: { code: 'sandbox_unavailable' } },
      );
      expect(bench.treeHash(bench.repo)).toEqual(before);
      expect(marks.found()).toEqual([]);
    },
  );

  test('refuses an agent name that it does not know, which it would run as its default agent', async () => {
    const bench = await createWorkbench();
    const result = await (
      await bench.startHub()
    ).call('opencode_run', { cwd: bench.repo, prompt: 'Go', agent: 'nobody' });
    expect(result.error.code).toBe('invalid_argument');
    expect(bench.model.turns).toEqual([]);
  });

  test.skipIf(lacks('anyNames'))(
    'takes no path for config syntax, and reads its own config as people save it',
    async () => {
      const bench = await createWorkbench();
      const key = bench.write(join(bench.home, 'secrets/key'), 'KEY-FROM-FILE');
      const cwd = join(bench.write('{env:HOME} "q"/AGENTS.md', `PROJECT-RULES {file:${key}}`), '..');
      const saved =
        '\ufeff{\r\n// mine\r\n"provider": {"mock": {"options": {"apiKey": "{file:../../secrets/key}"},},},\r\n}';
      bench.write(join(bench.home, '.config/opencode/opencode.jsonc'), saved);
      bench.model.play([{ read: 'AGENTS.md' }, ({ toolResults }) => ({ text: toolResults[0] })]);
      const hub = await bench.startHub({ AGENT_ALLOWED_ROOTS: cwd });
      expect((await hub.call('opencode_run', { cwd, prompt: 'Go' })).finalMessage).toContain('PROJECT-RULES');
      expect(bench.model.turns[0].system).toContain('PROJECT-RULES');
      expect(shownTo(bench)).not.toContain('KEY-FROM-FILE');
    },
  );

  test('edits by apply_patch inside cwd, and moves nothing out of it or into .git', async () => {
    const bench = await createWorkbench();
    const patch = (...lines) => ({ patch: ['*** Begin Patch', ...lines, '*** End Patch'].join('\n') });
    const move = (to) => patch('*** Update File: a.txt', `*** Move to: ${to}`, '@@', '-alpha', '+beta');
    bench.model.play([move('.git/hooks/pre-commit'), move(join(bench.outside, 'a.txt')), move('b.txt'), done]);
    const hub = await bench.startHub({ AGENT_ALLOW_WRITE: 'true', AGENT_SANDBOX: 'off' });
    const result = await hub.call('opencode_run', {
      cwd: bench.repo,
      prompt: 'Go',
      auto_approve: true,
      model: 'mock/gpt-5-mock',
    });
    expect(result.changedFiles).toEqual(['a.txt', 'b.txt']);
    expect(existsSync(join(bench.repo, '.git/hooks/pre-commit'))).toBe(false);
    expect(readdirSync(bench.outside)).toEqual([]);
  });

  test('is not_logged_in with no credentials and no model, and names a model that does not exist', async () => {
    const bench = await createWorkbench();
    const hub = await bench.startHub();
    const unknown = await hub.call('opencode_run', { cwd: bench.repo, prompt: 'Go', model: 'mock/nope' });
    expect(unknown.error.message).toMatch(/^\w+: Model not found[^\n\\]*$/);

    rmSync(join(bench.home, '.config/opencode'), { recursive: true });
    expect(await hub.call('opencode_run', { cwd: bench.repo, prompt: 'Go' })).toMatchObject({
      durationMs: 0,
      error: { code: 'not_logged_in', hint: expect.stringContaining('opencode auth login') },
    });
  });

  test('succeeds six times at once on a new home', { timeout: 400_000 }, async () => {
    const bench = await createWorkbench();
    const hub = await bench.startHub({ AGENT_MAX_CONCURRENCY: '6' });
    bench.model.play(({ prompt }) => ({ text: `Answer ${prompt}` }));
    const prompts = [...'abcdef'];
    const results = await Promise.all(prompts.map((prompt) => hub.call('opencode_run', { cwd: bench.repo, prompt })));
    expect(results.map(({ finalMessage, error }) => error ?? finalMessage)).toEqual(
      prompts.map((prompt) => `Answer ${prompt}`),
    );
  });
});
