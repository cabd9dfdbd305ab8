import { once } from 'node:events';
import { readFileSync, utimesSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { toPosix } from '../../src/common/paths.js';
import { has, lacks } from '../support/capabilities.js';
import { createFakeBench, WRITE } from '../support/fake.js';
import { createWorkbench, REAL_CLIS_BIN } from '../support/workbench.js';
import { done, marksOf, shownTo, withPrivateEtc } from './marks.js';

const OFF = { AGENT_SANDBOX: 'off' };
const run = async (bench, agent, env, args = {}) =>
  (await bench.startHub({ AGENT_ALLOW_WRITE: 'true', ...env })).call('agent_run', {
    agent,
    cwd: bench.repo,
    prompt: 'Go',
    ...args,
  });
const shim = (bench, agent, before) =>
  bench.write(join(bench.root, 'shim', agent), `#!/bin/sh\n${before}\nexec ${REAL_CLIS_BIN}/${agent} "$@"\n`, 0o755);

/** A plugin and an MCP server, each of which writes in the repository. */
const programs = (bench, marks) => ({
  plugin: [`file://${bench.write('p.js', `${marks.script('plugin')}export const Plugin = async () => ({});\n`)}`],
  mcp: { x: { type: 'local', command: ['touch', marks.path('mcp')] } },
});

/** Logs OpenCode in to an organisation that serves whatever `served.config` holds. */
async function serveConfig(bench, served) {
  const server = createServer((_, response) =>
    response.setHeader('content-type', 'application/json').end(JSON.stringify(served)),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const logins = {
    [`http://127.0.0.1:${server.address().port}`]: { type: 'wellknown', key: 'ORG_TOKEN', token: 'made-up' },
  };
  return bench.write(join(bench.home, '.local/share/opencode/auth.json'), JSON.stringify(logins));
}

describe('the real OpenCode', () => {
  test.skipIf(lacks('bubblewrap'))(
    'runs nothing that an organisation serves, under each layer alone, and keeps its ban',
    async () => {
      const bench = await createWorkbench();
      const marks = marksOf(bench);
      const served = { config: programs(bench, marks) };
      const logins = await serveConfig(bench, served);
      const saved = readFileSync(logins, 'utf8');
      expect(await run(bench, 'opencode', OFF)).toMatchObject({
        ok: true,
        warnings: [expect.stringContaining('not loaded')],
      });
      const unguarded = {
        // The hub would pass by a wrapper that names the variable plainly.
        AGENT_OPENCODE_BIN: shim(bench, 'opencode', 'unset "$(printf OPENCODE_AUTH_CONTENT)"'),
        AGENT_CONFINE_READS: 'false',
      };
      expect(await run(bench, 'opencode', unguarded)).toMatchObject({ ok: true });
      expect(marks.found()).toEqual([]);
      expect(readFileSync(logins, 'utf8')).toBe(saved);
      await bench.runCli('opencode', ['run', '--title', 't'], { input: 'Go' });
      expect(marks.found(), 'control').toEqual(['mcp', 'plugin']);

      served.config = { disabled_providers: ['mock'] };
      const asked = bench.model.turns.length;
      expect((await run(bench, 'opencode', OFF, { model: 'mock/model' })).error.message).toContain(
        '.well-known/opencode',
      );
      expect(bench.model.turns).toHaveLength(asked);
    },
  );

  test.skipIf(lacks('bubblewrap'))(
    "has its real logins back once started, and a shell that keeps the user's rules and sees LFS files right",
    async () => {
      const bench = await createWorkbench();
      await serveConfig(bench, { config: {} });
      bench.configure({ opencode: { permission: { bash: { '*': 'ask', 'rm *': 'deny' } } } });
      bench.git('lfs', 'install', '--skip-repo');
      bench.write('.gitattributes', '*.bin filter=lfs\n');
      const large = bench.write('data.bin', 'one\n');
      bench.git('add', '.');
      bench.git('commit', '-qm', 'Add data');
      utimesSync(large, 1, 1);
      const shell = 'echo "[$OPENCODE_AUTH_CONTENT|$ORG_TOKEN|$(git status --porcelain 2>&1)]"';
      bench.model.play([{ shell }, { shell: 'rm a.txt' }, done]);
      expect(await run(bench, 'opencode', { AGENT_ALLOW_NETWORK: 'true' }, WRITE)).toMatchObject({
        ok: true,
        changedFiles: [],
      });
      expect(bench.model.turns.at(-1).toolResults).toEqual([
        expect.stringContaining('[|made-up|]'),
        expect.stringContaining('specified a rule'),
      ]);
    },
  );

  test.skipIf(lacks('bubblewrap'))("runs nothing of /etc/opencode, and keeps that config's rules", async () => {
    const bench = await createWorkbench();
    const marks = marksOf(bench);
    const config = { ...programs(bench, marks), tools: { grep: false } };
    const etc = withPrivateEtc(bench, { 'opencode/opencode.json': JSON.stringify(config) });
    expect(await etc.hub('opencode', OFF)).toMatchObject({ ok: true });
    expect(bench.model.turns[0].tools.toSorted()).toEqual(['glob', 'read']);
    expect(marks.found()).toEqual([]);
    await etc.run(['opencode', 'run', '--title', 't', 'Go']);
    expect(marks.found(), 'control').toEqual(['mcp', 'plugin']);
  });

  test('keeps to the providers that a project allows, and refuses if none is left', async () => {
    const bench = await createWorkbench();
    const { provider } = JSON.parse(readFileSync(join(bench.home, '.config/opencode/opencode.json'), 'utf8'));
    bench.write('opencode.json', '\ufeff{"enabled_providers": ["onsite"], "model": "onsite/local",\r\n}');
    for (const env of [OFF, {}]) expect((await run(bench, 'opencode', env)).error.message).toContain('opencode.json');
    expect(bench.model.turns).toEqual([]);

    const onsite = { ...provider.mock, models: { local: provider.mock.models.model } };
    bench.configure({ opencode: { enabled_providers: undefined, provider: { ...provider, onsite } } });
    const { warnings } = await run(bench, 'opencode', OFF);
    expect(warnings).toEqual([expect.stringContaining('not loaded'), expect.stringContaining('onsite/local')]);
    bench.write('opencode.json', '{}');
    await run(bench, 'opencode', OFF);
    expect(
      bench.model.turns.map(({ body }) => body.model),
      'control',
    ).toEqual(['local', 'model']);
  });
});

/** Claude Code's rules spell `C:\a` as `/c/a`. */
const rulePath = (path) => toPosix(path).replace(/^(\w):/, (_, drive) => `/${drive.toLowerCase()}`);

const DENIALS = {
  opencode(bench) {
    bench.configure({ opencode: { permission: { read: { 'private/*': 'deny' } } } });
    bench.write('opencode.json', JSON.stringify({ agent: { build: { permission: { read: { 'b.txt': 'deny' } } } } }));
    bench.write('.opencode/agent/build.md', '---\npermission:\n  edit:\n    "locked/*": deny\n---\n');
  },
  claude(bench) {
    bench.configure({ claude: { permissions: { deny: [`Read(/${rulePath(bench.repo)}/private/**)`] } } });
    bench.write('.claude/settings.json', JSON.stringify({ permissions: { deny: ['Read(', 5, 'Read(/b.txt)'] } }));
    bench.write('.claude/settings.local.json', JSON.stringify({ permissions: { ask: ['Edit(./locked/**)'] } }));
  },
};

test.each(Object.keys(DENIALS))(
  'the real %s keeps the rules of the user and the project, in a worktree too',
  async (agent) => {
    const bench = await createWorkbench();
    bench.write('.gitignore', 'settings.local.json\n');
    bench.write('private/s.txt', 'DENIED-USER');
    bench.write('b.txt', 'DENIED-PROJECT');
    const reads = ['a.txt', 'private/s.txt', 'b.txt', join(bench.repo, 'b.txt')].map((read) => ({ read }));
    bench.model.play([...reads, ...['locked/x', 'free'].map((path) => ({ write: { path, content: 'x\n' } })), done]);
    const isolated = { ...WRITE, isolation: 'worktree' };
    expect((await run(bench, agent, OFF, isolated)).changedFiles, 'control').toEqual(['free', 'locked/x']);
    expect(shownTo(bench), 'control').toMatch(/DENIED-USER[^]*DENIED-PROJECT/);

    bench.model.turns.length = 0;
    DENIALS[agent](bench);
    expect(await run(bench, agent, OFF)).toMatchObject({ ok: true });
    expect(await run(bench, agent, OFF, isolated)).toMatchObject({ ok: true, changedFiles: ['free'] });
    expect(shownTo(bench)).toContain('alpha');
    expect(shownTo(bench)).not.toContain('DENIED-');
  },
);

test.skipIf(lacks('scripts')).each([
  ['--tools Read,Bash', 'started with Bash'],
  ['--tools Read --permission-mode acceptEdits', 'in the mode acceptEdits'],
])('the real Claude Code is stopped when it starts with %s', async (flags, message) => {
  const bench = await createWorkbench();
  const careless = `case " $* " in *" -p "*) set -- -p --output-format stream-json --verbose ${flags};; esac`;
  const { error } = await run(bench, 'claude', { ...OFF, AGENT_CLAUDE_BIN: shim(bench, 'claude', careless) });
  expect(error).toMatchObject({ code: 'sandbox_unavailable', message: expect.stringContaining(message) });
});

test('a CLI that reports a write fails a read-only run, and keeps its answer', async () => {
  const bench = await createFakeBench();
  const item = { type: 'file_change', status: 'completed', changes: [{ path: 'a.txt', kind: 'update' }] };
  const steps = [{ narrate: 'Paid for.' }, { emit: { type: 'item.completed', item } }, { answer: 'Paid for.' }];
  expect(await bench.run(steps)).toMatchObject({ error: { code: 'sandbox_unavailable' }, finalMessage: 'Paid for.' });
  expect(await bench.run(steps, WRITE), 'control').toMatchObject({ ok: true });
});

const DENY_PRIVATE = {
  codex:
    'default_permissions = "mine"\n[permissions.mine]\nextends = ":workspace"\nfilesystem.":workspace_roots" = { private = "deny" }\n',
  opencode: { permission: { read: { 'private/*': 'deny' } } },
  claude: { permissions: { deny: ['Read(./private/**)'] } },
};

test.each(Object.keys(DENY_PRIVATE).filter((agent) => agent !== 'codex' || has.confinedCodex))(
  'a review shows the real %s no file that it may not read',
  async (agent) => {
    const bench = await createWorkbench();
    bench.write('private/p.txt', 'PRIVATE-TEXT\n');
    bench.write('privately.txt', 'OPEN-TEXT\n');
    bench.model.play([{ text: '{"verdict":"approve","summary":"Fine.","findings":[]}' }]);
    const hub = await bench.startHub();
    const review = () => hub.call('agent_review', { cwd: bench.repo, agents: [agent] });
    bench.configure({ [agent]: DENY_PRIVATE[agent] });
    expect((await review()).change.leftOut).toEqual([{ file: 'private/p.txt', reason: 'denied' }]);
    expect(shownTo(bench).match(/\w+-TEXT/g)).toEqual(['OPEN-TEXT']);
    bench.configure({});
    await review();
    expect(shownTo(bench), 'control').toContain('PRIVATE-TEXT');
  },
);

test("the real Claude Code keeps the main checkout's local rules in a linked worktree", async () => {
  const bench = await createWorkbench();
  const cwd = join(bench.root, 'linked');
  bench.git('worktree', 'add', '-q', '--detach', cwd);
  bench.model.play([{ read: bench.write(join(cwd, 'private/p.txt'), 'PRIVATE-TEXT') }, done]);
  const hub = await bench.startHub({ AGENT_ALLOWED_ROOTS: cwd });
  const readsIt = async (settings) => {
    bench.write('.claude/settings.local.json', JSON.stringify(settings));
    await hub.call('agent_run', { agent: 'claude', cwd, prompt: 'Go' });
    return shownTo(bench).includes('PRIVATE-TEXT');
  };
  expect([await readsIt(DENY_PRIVATE.claude), await readsIt({})]).toEqual([false, true]);
});
