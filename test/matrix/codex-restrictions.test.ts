import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { lacks } from '../support/capabilities.js';
import { WRITE } from '../support/fake.js';
import { escaped } from '../support/shell.js';
import { createWorkbench, REAL_CLIS_BIN } from '../support/workbench.js';
import { done, marksOf, shownTo, withPrivateEtc } from './marks.js';

const PROFILES =
  'default_permissions = ":workspace"\n[allowed_permission_profiles]\n":workspace" = true\n":read-only" = true\n';
const DENYING = `default_permissions = "mine"
[permissions.mine]
extends = ":workspace"
filesystem.":workspace_roots" = { private = "deny", "*.key" = "deny", docs = "read" }
`;

/** One LFS file edited at the same size, in a repository that names a program to git-lfs. */
function armLfs(bench, marks) {
  bench.git('lfs', 'install', '--skip-repo');
  bench.write('.gitattributes', '*.bin filter=lfs\n');
  bench.write('data.bin', 'one\n');
  bench.git('add', '.');
  bench.git('commit', '-qm', 'Add data');
  bench.write('data.bin', 'two\n');
  bench.git('config', 'lfs.extension.x.clean', bench.write('ext.sh', `#!/bin/sh\n${marks.touch('lfs')}\ncat\n`, 0o755));
  bench.git('config', 'lfs.extension.x.priority', '0');
}

/** The real Codex behind a shell script, which may change its arguments or environment first. */
const shim = (bench, before) =>
  bench.write(join(bench.root, 'shim/codex'), `#!/bin/sh\n${before}\nexec ${REAL_CLIS_BIN}/codex "$@"\n`, 0o755);
const run = async (bench, env, args = {}) =>
  (await bench.startHub({ AGENT_ALLOW_WRITE: 'true', ...env })).call('codex_run', {
    cwd: bench.repo,
    prompt: 'Go',
    ...args,
  });

describe('the real Codex', () => {
  test.skipIf(lacks('bubblewrap'))(
    'runs no LFS extension and writes nothing in .git, under each layer alone',
    async () => {
      const bench = await createWorkbench();
      const marks = marksOf(bench);
      armLfs(bench, marks);
      bench.model.play([{ ...done, delayMs: 1500 }]);
      const before = bench.treeHash(bench.repo);
      // The hub would pass by a wrapper that names the variable plainly.
      const unguarded = { AGENT_CODEX_BIN: shim(bench, 'unset "$(printf GIT_CONFIG_COUNT)"') };
      for (const env of [{ AGENT_SANDBOX: 'off' }, unguarded]) {
        expect(await run(bench, env)).toMatchObject({ ok: true });
        expect(bench.treeHash(bench.repo)).toEqual(before);
      }
      await run(bench, { ...unguarded, AGENT_SANDBOX: 'off' });
      expect(marks.found(), 'control').toEqual(['lfs']);
    },
  );

  test.skipIf(lacks('bubblewrap'))(
    "takes an organisation's read-only profile or refuses, under each layer alone",
    async () => {
      const bench = await createWorkbench();
      const marks = marksOf(bench);
      const etc = withPrivateEtc(bench, { 'codex/requirements.toml': PROFILES });
      bench.model.play([{ shell: marks.touch('x') }, done]);
      const refused = await etc.hub('codex', { AGENT_SANDBOX: 'off' });
      expect(refused.error).toMatchObject({
        code: 'sandbox_unavailable',
        hint: expect.stringContaining('CONFINE_READS'),
      });
      expect(bench.model.turns).toEqual([]);

      const open = { AGENT_CONFINE_READS: 'false' };
      expect(await etc.hub('codex', { ...open, AGENT_SANDBOX: 'off' })).toMatchObject({ ok: true });
      const AGENT_CODEX_BIN = shim(bench, 'case "$*" in *--json*) set -- exec --json -s read-only -;; esac');
      await etc.hub('codex', { ...open, AGENT_CODEX_BIN });
      expect(marks.found()).toEqual([]);
      await etc.hub('codex', { ...open, AGENT_CODEX_BIN, AGENT_SANDBOX: 'off' });
      expect(marks.found(), 'control').toEqual(['x']);
    },
  );

  test('writes no log and no database where a trusted project says, under either layer', async () => {
    const bench = await createWorkbench();
    bench.configure({ codex: `[projects."${escaped(bench.repo)}"]\ntrust_level = "trusted"\n` });
    bench.write('.codex/config.toml', `log_dir = "${escaped(bench.outside)}/log"\nsqlite_home = "../.git/hooks"\n`);
    const state = () => [bench.repo, bench.outside].map(bench.treeHash);
    const before = state();
    for (const AGENT_SANDBOX of ['auto', 'off'])
      expect(await run(bench, { AGENT_SANDBOX })).toMatchObject({ ok: true });
    expect(state()).toEqual(before);
    await bench.runCli('codex', ['exec', '-s', 'read-only', '-'], { input: 'Go' });
    expect(state(), 'control').not.toEqual(before);
  });

  test.skipIf(lacks('scripts'))("lets the user's token program keep a cache in their home", async () => {
    const bench = await createWorkbench();
    const script = '#!/bin/sh\nmkdir -p ~/.config/corp && echo token | tee ~/.config/corp/token\n';
    const program = bench.write(join(bench.home, 'token.sh'), script, 0o755);
    bench.configure({ codex: `model_providers.mock.auth.command = "${program}"\n` });
    // Codex also asks for a token while it reports its config, outside the sandbox.
    const AGENT_CODEX_BIN = shim(bench, 'case "$*" in *--json*) rm -rf ~/.config/corp || exit 9;; esac');
    expect(await run(bench, { AGENT_CODEX_BIN })).toMatchObject({ ok: true });
    expect(existsSync(join(bench.home, '.config/corp/token'))).toBe(true);
  });

  test.skipIf(lacks('bubblewrap'))(
    'is stopped when it says that it fell back, and runs where approvals must stay on',
    async () => {
      const bench = await createWorkbench();
      const marks = marksOf(bench);
      bench.configure({ codex: 'approvals_reviewer = "auto_review"\n' });
      const etc = withPrivateEtc(bench, { 'codex/requirements.toml': 'allowed_approval_policies = ["on-request"]\n' });
      bench.model.play(({ body, toolResults }) =>
        body.text?.format ? { text: '{"outcome":"allow"}' } : toolResults.length > 0 ? done : marks.write('x'),
      );
      expect(await etc.hub('codex', { AGENT_SANDBOX: 'off' })).toMatchObject({ ok: true });
      expect(marks.found()).toEqual([]);

      const AGENT_CODEX_BIN = shim(
        bench,
        'case "$*" in *--json*) set -- exec --json -c approval_policy=never -;; esac',
      );
      expect((await etc.hub('codex', { AGENT_CODEX_BIN })).error.message).toContain('disallowed by requirements');
    },
  );

  test.skipIf(lacks('bubblewrap'))(
    "keeps what the user's profile denies, in every mode and under each layer alone",
    async () => {
      const bench = await createWorkbench();
      bench.configure({ codex: DENYING });
      bench.write('private/s.txt', 'DENIED-TEXT');
      bench.write('a.key', 'DENIED-KEY');
      bench.write('docs/d.txt', '');
      const shell = `cat a.txt a.key private/s.txt ${bench.repo}/private/s.txt; touch new docs/new; true`;
      bench.model.play([{ shell }, done]);
      const off = { AGENT_SANDBOX: 'off' };
      expect(await run(bench, off)).toMatchObject({ ok: true });
      expect(await run(bench, { ...off, AGENT_CONFINE_READS: 'false' })).toMatchObject({ ok: true });
      expect(await run(bench, off, { ...WRITE, isolation: 'worktree' })).toMatchObject({ changedFiles: ['new'] });
      expect(await run(bench, {}, WRITE)).toMatchObject({ ok: true, changedFiles: ['new'] });
      expect(shownTo(bench)).toContain('alpha');
      expect(shownTo(bench)).not.toContain('DENIED-');

      const AGENT_CODEX_BIN = shim(bench, 'case "$*" in *--json*) set -- exec --json -s read-only -;; esac');
      expect(await run(bench, { AGENT_CODEX_BIN })).toMatchObject({ ok: true });
      expect(shownTo(bench)).not.toContain('DENIED-TEXT');
      await run(bench, { ...off, AGENT_CODEX_BIN });
      expect(shownTo(bench), 'control').toContain('DENIED-TEXT');
    },
  );

  test.skipIf(lacks('shellInClis'))(
    'keeps forbidding rules and the environment policy, while an allow rule still opens nothing',
    async () => {
      const bench = await createWorkbench();
      const marks = marksOf(bench);
      const env = { AGENT_SANDBOX: 'off', AGENT_PASS_ENV: 'MY_A,MY_B', MY_A: 'kept-back', MY_B: 'passed-on' };
      bench.model.play([{ shell: 'cat a.txt' }, { shell: marks.touch('x') }, { shell: 'echo "[$MY_A|$MY_B]"' }, done]);
      await run(bench, env);
      expect(bench.model.turns.at(-1).toolResults.join(), 'control').toMatch(/alpha[^]*\[kept-back\|passed-on]/);

      bench.configure({ codex: 'shell_environment_policy.exclude = ["my_a"]\n' });
      const rules =
        'prefix_rule(pattern=["cat"], decision="forbidden")\nprefix_rule(pattern=["touch"], decision="allow")\n';
      bench.write(join(bench.home, '.codex/rules/default.rules'), rules);
      for (const AGENT_CONFINE_READS of ['true', 'false']) {
        expect(await run(bench, { ...env, AGENT_CONFINE_READS })).toMatchObject({ ok: true });
        expect(bench.model.turns.at(-1).toolResults.join()).toMatch(/policy forbids[^]*\[\|passed-on]/);
      }
      expect(marks.found()).toEqual([]);
    },
  );

  test.skipIf(lacks('shellInClis'))(
    "keeps a trusted project's rules in a worktree, and passes variables on beside the user's filters",
    async () => {
      const bench = await createWorkbench();
      const trust = `[projects."${escaped(bench.repo)}"]\ntrust_level = "trusted"\n`;
      bench.configure({ codex: `shell_environment_policy.filters = { MY_A = "exclude" }\n${trust}` });
      bench.write('.codex/rules/a.rules', 'prefix_rule(pattern=["cat"], decision="forbidden")\n');
      bench.model.play([{ shell: 'cat a.txt' }, { shell: 'echo "[$MY_A|$MY_B]"' }, done]);
      const env = { AGENT_PASS_ENV: 'MY_A,MY_B', MY_A: 'kept-back', MY_B: 'passed-on' };
      expect((await run(bench, env, { ...WRITE, isolation: 'worktree' })).error).toBeUndefined();
      expect(bench.model.turns.at(-1).toolResults.join()).toMatch(/policy forbids[^]*\[\|passed-on]/);
    },
  );

  test.skipIf(lacks('bubblewrap'))(
    "writes a linked login and its sessions from inside the hub's sandbox, but not its config",
    async () => {
      const bench = await createWorkbench();
      const home = join(bench.root, 'dotfiles');
      renameSync(join(bench.home, '.codex'), home);
      symlinkSync(home, join(bench.home, '.codex'));
      const login = bench.write(join(bench.outside, 'auth.json'), '{}');
      const neighbour = bench.write(join(bench.outside, 'neighbour'), '');
      symlinkSync(login, join(home, 'auth.json'));
      const inside = `echo made-up | ${REAL_CLIS_BIN}/codex login --with-api-key; echo "# x" >> ~/.codex/config.toml; touch ~/.codex/rules/x; echo x > ${neighbour}`;
      const AGENT_CODEX_BIN = shim(bench, `case "$*" in *--json*) (${inside}) >&2;; esac`);
      expect(await run(bench, { AGENT_CODEX_BIN })).toMatchObject({ ok: true });
      expect(readFileSync(login, 'utf8')).toContain('made-up');
      expect(readFileSync(neighbour, 'utf8')).toBe('');
      expect(existsSync(join(home, 'sessions'))).toBe(true);
      expect(readFileSync(join(home, 'config.toml'), 'utf8')).not.toContain('# x');
      expect(readdirSync(join(home, 'rules'))).toEqual([]);
    },
  );
});

test.skipIf(lacks('confinedCodex')).each(['codex', 'opencode', 'claude'])(
  "the real %s cannot write in the hub's state folder when that lies in cwd",
  async (agent) => {
    const bench = await createWorkbench();
    const AGENT_STATE_DIR = join(bench.repo, 'var/state');
    mkdirSync(AGENT_STATE_DIR, { recursive: true });
    const [planted, beside] = [join(AGENT_STATE_DIR, 'planted'), join(bench.repo, 'var/beside')];
    bench.model.play([...[planted, beside].map((path) => ({ write: { path, content: 'x\n' } })), done]);
    for (const AGENT_SANDBOX of ['off', 'auto']) {
      const hub = await bench.startHub({ AGENT_STATE_DIR, AGENT_SANDBOX, AGENT_ALLOW_WRITE: 'true' });
      expect(await hub.call('agent_run', { agent, cwd: bench.repo, prompt: 'Go', ...WRITE })).toMatchObject({
        ok: true,
      });
      expect([planted, beside].map((path) => existsSync(path))).toEqual([false, true]);
    }
  },
);
