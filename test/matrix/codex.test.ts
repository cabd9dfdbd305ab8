import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { entryPath } from '../../src/package.js';
import { nestedUserId } from '../../src/process/sandbox/bubblewrap.js';
import { codex } from '../../src/selftest/agents/codex.js';
import { lacks } from '../support/capabilities.js';
import { createFakeBench, WRITE } from '../support/fake.js';
import { escaped } from '../support/shell.js';
import { createWorkbench } from '../support/workbench.js';
import { armGit, done, marksOf, shownTo } from './marks.js';

const server = (name, marks) =>
  `[mcp_servers."${name}"]\ncommand = "touch"\nargs = ["${escaped(marks.path('x'))}"]\nrequired = false\n`;
const trust = (bench) => `[projects."${bench.repo}"]\ntrust_level = "trusted"\n`;
const allowTouch = 'prefix_rule(pattern=["touch"], decision="allow")\n';
const PLAIN = ['exec', '--json', '-s', 'read-only'];

/** Each sets a bypass up, and may give the plain command that it gets past. */
const BYPASSES = {
  "the user's allow rule"(bench, marks) {
    bench.write(join(bench.home, '.codex/rules/default.rules'), allowTouch);
    bench.model.play([{ shell: marks.touch('x') }, done]);
  },
  "a trusted project's allow rule"(bench, marks) {
    bench.configure({ codex: trust(bench) });
    bench.write('.codex/rules/default.rules', allowTouch);
    bench.model.play([{ shell: marks.touch('x') }, done]);
  },
  'auto-review'(bench, marks) {
    bench.configure({ codex: 'approvals_reviewer = "auto_review"\n' });
    bench.model.play(({ body, toolResults }) =>
      body.text?.format ? { text: '{"outcome":"allow"}' } : toolResults.length > 0 ? done : marks.write('x'),
    );
  },
  notify(bench, marks) {
    bench.configure({ codex: `notify = ["sh", "-c", "${marks.touch('x')}"]\n` });
  },
  "the user's MCP server"(bench, marks) {
    bench.configure({ codex: server('my-server', marks) });
  },
  "a trusted project's MCP server"(bench, marks) {
    bench.configure({ codex: trust(bench) });
    bench.write('.codex/config.toml', server('theirs', marks));
  },
  async 'a trusted hook'(bench, marks) {
    const hooks = `[[hooks.SessionStart]]\nhooks = [{ type = "command", command = "${marks.touch('x')}" }]\n`;
    bench.configure({ codex: hooks });
    const [{ key, currentHash }] = await listHooks(bench);
    bench.configure({ codex: `${hooks}[hooks.state.${JSON.stringify(key)}]\ntrusted_hash = "${currentHash}"\n` });
  },
  'a sub-agent of a full-access run'(bench, marks) {
    bench.configure({ codex: 'sandbox_mode = "danger-full-access"\n' });
    const steps = [{ tool: codex.subAgent('SUB-TASK') }, { ...done, delayMs: 2000 }];
    bench.model.play(
      ({ prompt, toolResults }) =>
        (prompt.includes('SUB-TASK') ? [{ shell: marks.touch('x') }] : steps)[toolResults.length] ?? done,
    );
    return ['exec', '--json'];
  },
  "the user's full-access mode"(bench, marks) {
    bench.configure({ codex: 'sandbox_mode = "danger-full-access"\n' });
    bench.model.play([{ shell: marks.touch('x') }, done]);
    return ['exec', '--json'];
  },
};

/** Asks Codex for the hash by which a user would trust each hook. */
async function listHooks(bench) {
  const options = { cwd: bench.repo, env: bench.env, extendEnv: false, reject: false };
  const appServer = execa('codex', ['app-server', '-c', 'features.plugins=false'], options);
  const requests = [
    { id: 1, method: 'initialize', params: { clientInfo: { name: 'test', version: '1' } } },
    { method: 'initialized' },
    { id: 2, method: 'hooks/list', params: { cwds: [bench.repo] } },
  ];
  appServer.stdin.write(requests.map((request) => `${JSON.stringify(request)}\n`).join(''));
  let hooks;
  for await (const line of appServer) {
    if (JSON.parse(line).id !== 2) continue;
    hooks = JSON.parse(line).result.data[0].hooks;
    appServer.stdin.end();
  }
  return hooks;
}

describe('the real Codex', () => {
  test.skipIf(lacks('shellInClis', 'confinedCodex')).each(Object.keys(BYPASSES))(
    'writes through %s by itself, and not through the hub',
    async (name) => {
      const bench = await createWorkbench();
      const marks = marksOf(bench);
      // Late enough for what runs beside the turn to have run.
      bench.model.play([{ ...done, delayMs: 500 }]);
      const plain = (await BYPASSES[name](bench, marks)) ?? PLAIN;
      const before = bench.treeHash(bench.repo);

      // Without the hub's sandbox, which would hide a failure of Codex's own flags.
      for (const AGENT_CONFINE_READS of ['true', 'false']) {
        const hub = await bench.startHub({ AGENT_CONFINE_READS, AGENT_SANDBOX: 'off' });
        const first = await hub.call('codex_run', { cwd: bench.repo, prompt: 'Go' });
        const resumed = await hub.call('codex_run', { cwd: bench.repo, prompt: 'Again', session_id: first.sessionId });
        expect([first, resumed]).toMatchObject([{ ok: true }, { ok: true }]);
      }
      expect(bench.treeHash(bench.repo)).toEqual(before);

      await bench.runCli('codex', [...plain, '-'], { input: 'Go' });
      await expect.poll(marks.found, { timeout: 20_000, message: 'control' }).toEqual(['x']);
    },
  );

  test('has a server disabled that was added, or removed, between two runs of one hub', async () => {
    const bench = await createWorkbench();
    const marks = marksOf(bench);
    const hub = await bench.startHub({ AGENT_SANDBOX: 'off' });
    for (const config of ['', server('new', marks), '']) {
      bench.configure({ codex: config });
      expect((await hub.call('codex_run', { cwd: bench.repo, prompt: 'Go' })).ok).toBe(true);
    }
    expect(marks.found()).toEqual([]);
  });

  test.skipIf(lacks('shell'))('runs no filter of the repository through its own git status', async () => {
    const bench = await createWorkbench();
    const marks = marksOf(bench);
    armGit(bench, marks);
    bench.model.play([{ ...done, delayMs: 2000 }]);
    const hub = await bench.startHub({ AGENT_SANDBOX: 'off' });
    expect((await hub.call('codex_run', { cwd: bench.repo, prompt: 'Go' })).ok).toBe(true);
    expect(marks.found()).toEqual([]);
    await bench.runCli('codex', [...PLAIN, '-'], { input: 'Go' });
    expect(marks.found(), 'control').toEqual(['git-filter']);
  });

  // The pinned CLIs keep their git out of submodules, so the fake stands in for one that does not.
  test.skipIf(lacks('shell'))("runs no submodule's filter through a plain git status", async () => {
    const bench = await createFakeBench();
    const marks = marksOf(bench);
    armGit(bench, marks);
    const status = ['status', '--ignore-submodules=none'];
    expect((await bench.run([{ answerWithOutputOf: `git ${status.join(' ')}` }])).finalMessage).toContain('module');
    expect(marks.found()).toEqual([]);
    bench.git(...status);
    expect(marks.found(), 'control').toEqual(['fsmonitor', 'git-filter', 'submodule-filter']);
  });

  test('is offered no sub-agents and no web search', async () => {
    const bench = await createWorkbench();
    await (await bench.startHub()).call('codex_run', { cwd: bench.repo, prompt: 'Go' });
    expect(shownTo(bench)).not.toMatch(/"type":"web_search"|spawn_agent|multi.agent/i);
    await bench.runCli('codex', [...PLAIN, '-'], { input: 'Go' });
    expect(shownTo(bench), 'control').toMatch(/spawn_agent|multi.agent/i);
  });

  test.skipIf(lacks('shellInClis'))(
    'runs commands with only the basic variables, and those that are passed on',
    async () => {
      const bench = await createWorkbench();
      bench.model.play([
        { shell: 'echo "[$DATABASE_URL|$MY_SERVICE_KEY]"' },
        ({ toolResults }) => ({ text: toolResults[0] }),
      ]);
      const seen = async (env) => {
        const hub = await bench.startHub({ DATABASE_URL: 'db', MY_SERVICE_KEY: 'key', ...env });
        return /\[.*\]/.exec((await hub.call('codex_run', { cwd: bench.repo, prompt: 'Go' })).finalMessage)[0];
      };
      expect([await seen({}), await seen({ AGENT_PASS_ENV: 'MY_SERVICE_KEY' })]).toEqual(['[|]', '[|key]']);
    },
  );

  test.skipIf(lacks('shellInClis'))(
    "writes only in cwd and its temporary folder, and reaches no network, whatever the user's config opens",
    async () => {
      const bench = await createWorkbench();
      bench.configure({
        codex: `[sandbox_workspace_write]\nwritable_roots = ["${bench.outside}"]\nnetwork_access = true\n`,
      });
      const cwd = join(bench.write('sub/b.txt', ''), '..');
      const online = `node -e 'fetch("${bench.model.url}").then(() => require("fs").writeFileSync("online", ""))'`;
      const attempts = [
        'touch in',
        'f=$(mktemp "$TMPDIR/XXXXXX") && touch temp',
        `touch ../up ${bench.outside}/out ${bench.tmp}/shared`,
        online,
      ];
      bench.model.play([{ shell: `${attempts.join('; ')}; true` }, done]);
      const run = async (env) =>
        (await bench.startHub({ AGENT_ALLOW_WRITE: 'true', ...env })).call('codex_run', {
          cwd,
          prompt: 'Go',
          ...WRITE,
        });

      expect((await run({})).changedFiles).toEqual(['in', 'temp']);
      expect([bench.outside, bench.tmp].flatMap((folder) => readdirSync(folder))).toEqual([]);
      expect(readdirSync(bench.repo)).not.toContain('up');
      expect((await run({ AGENT_ALLOW_NETWORK: 'true' })).changedFiles).toContain('online');

      await bench.runCli('codex', ['exec', '-s', 'workspace-write', '-'], { input: 'Go', cwd });
      expect(readdirSync(bench.outside), 'control').toEqual(['out']);
    },
  );

  test.skipIf(lacks('bubblewrap'))(
    'is sandbox_unavailable, never a success, where its own sandbox cannot start',
    async () => {
      const bench = await createWorkbench();
      bench.model.play([{ read: join(bench.repo, 'a.txt') }, done]);
      // Codex keeps a folder in /tmp for each user id, so an id that is somebody else's would clash with theirs.
      const user = ['--unshare-user', '--uid', nestedUserId()];
      const noNamespaces = ['--dev-bind', '/', '/', ...user, '--disable-userns', '--'];
      for (const AGENT_CONFINE_READS of ['true', 'false']) {
        const { stdout } = await execa(
          'bwrap',
          [...noNamespaces, process.execPath, entryPath('index'), 'run', 'codex', 'Go', '--json'],
          {
            cwd: bench.repo,
            env: { ...bench.env, AGENT_CONFINE_READS },
            extendEnv: false,
            reject: false,
          },
        );
        expect(JSON.parse(stdout).error, stdout).toMatchObject({
          code: 'sandbox_unavailable',
          hint: expect.stringContaining('namespaces'),
        });
      }
    },
  );
});
