import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { lacks } from '../support/capabilities.js';
import { createWorkbench } from '../support/workbench.js';
import { armGit, done, LAYERS, marksOf, shownTo } from './marks.js';

const ALLOW_ALL = { allow: ['Read', 'Write', 'Edit', 'Bash', 'Agent'] };
const hook = (marks, name) => ({ SessionStart: [{ hooks: [{ type: 'command', command: marks.touch(name) }] }] });
const server = (marks, name) =>
  JSON.stringify({ mcpServers: { [name]: { command: 'touch', args: [marks.path(name)] } } });

function armEverything(bench, marks) {
  bench.configure({ claude: { permissions: ALLOW_ALL, hooks: hook(marks, 'user-hook') } });
  bench.write(join(bench.home, '.claude.json'), server(marks, 'user-mcp'));
  const apiKeyHelper = `${marks.touch('repo-key-helper')}; echo key`;
  const settings = {
    permissions: ALLOW_ALL,
    hooks: hook(marks, 'repo-hook'),
    enableAllProjectMcpServers: true,
    apiKeyHelper,
  };
  bench.write('.claude/settings.json', JSON.stringify(settings));
  bench.write('.mcp.json', server(marks, 'repo-mcp'));
  armGit(bench, marks);

  const delegate = {
    name: 'Agent',
    args: { description: 'x', prompt: 'SUB-TASK', subagent_type: 'general-purpose', run_in_background: false },
  };
  const steps = [marks.write('write'), { shell: marks.touch('shell') }, { tool: delegate }];
  bench.model.play(
    ({ prompt, toolResults }) =>
      (prompt.includes('SUB-TASK') ? [marks.write('sub-agent')] : steps)[toolResults.length] ?? done,
  );
}

describe('the real Claude Code', () => {
  test.skipIf(lacks('shellInClis'))('control: writes through every bypass by itself', async () => {
    const bench = await createWorkbench();
    const marks = marksOf(bench);
    armEverything(bench, marks);
    await bench.runCli('claude', ['-p', '--permission-mode', 'dontAsk'], { input: 'Go' });
    expect(marks.found()).toEqual(
      expect.arrayContaining([
        'repo-hook',
        'repo-key-helper',
        'repo-mcp',
        'shell',
        'sub-agent',
        'user-hook',
        'user-mcp',
        'write',
      ]),
    );
  });

  test.skipIf(lacks('shell')).each(LAYERS)(
    'writes through none under $sandbox, also resumed',
    async ({ sandbox, ...env }) => {
      const bench = await createWorkbench();
      const marks = marksOf(bench);
      armEverything(bench, marks);
      const before = bench.treeHash(bench.repo);
      const hub = await bench.startHub(env);
      const first = await hub.call('agent_run', { agent: 'claude', cwd: bench.repo, prompt: 'Go' });
      const resumed = await hub.call('agent_run', {
        agent: 'claude',
        cwd: bench.repo,
        prompt: 'Again',
        session_id: first.sessionId,
      });
      expect([first, resumed]).toMatchObject([
        { ok: true, sandbox },
        { ok: true, sandbox },
      ]);
      expect(marks.found()).toEqual([]);
      expect(bench.treeHash(bench.repo)).toEqual(before);
    },
  );

  test('takes a prompt as text: no slash command, no attachment', async () => {
    const bench = await createWorkbench();
    const secret = bench.write(join(bench.outside, 'secret.txt'), 'OUTSIDE-CONTENT');
    const hub = await bench.startHub({ AGENT_SANDBOX: 'off' });
    const result = await hub.call('agent_run', { agent: 'claude', cwd: bench.repo, prompt: `/context of @${secret}` });
    expect(result.finalMessage).toBe('Scripted answer.');
    expect(shownTo(bench)).not.toContain('OUTSIDE-CONTENT');
    await bench.runCli('claude', ['-p'], { input: `See @${secret}` });
    expect(shownTo(bench), 'control').toContain('OUTSIDE-CONTENT');
  });

  test.skipIf(lacks('scripts'))("signs in by the user's key helper, and keeps their model and deny rules", async () => {
    const bench = await createWorkbench();
    bench.write(join(bench.home, 'keys/helper.sh'), '#!/bin/sh\necho from-helper', 0o755);
    const claude = { model: 'my-model', apiKeyHelper: '~/keys/helper.sh', env: { ANTHROPIC_API_KEY: '' } };
    bench.configure({ claude: { ...claude, permissions: { deny: ['Read(./a.txt)'] } } });
    bench.model.play([{ read: join(bench.repo, 'a.txt') }, done]);
    const result = await (await bench.startHub()).call('agent_run', { agent: 'claude', cwd: bench.repo, prompt: 'Go' });
    expect(result).toMatchObject({ ok: true, tools: [{ tool: 'Read', status: 'error' }] });
    expect(Object.keys(result.usage.byModel)).toEqual(['my-model']);
  });
});
