import { existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { bubblewrap } from '../../src/process/sandbox/bubblewrap.js';
import { has, lacks } from '../support/capabilities.js';
import { WRITE } from '../support/fake.js';
import { createWorkbench, REAL_CLIS_BIN } from '../support/workbench.js';
import { done, LAYERS, marksOf, shownTo } from './marks.js';

const WRAPPED = ['opencode', 'claude'];
const CASES = [
  ...(has.confinedCodex ? [{ agent: 'codex', sandbox: 'os', AGENT_SANDBOX: 'auto' }] : []),
  ...WRAPPED.flatMap((agent) => LAYERS.map((layer) => ({ agent, ...layer }))),
];

/** A user who allows everything, and links that lead out of the repository. */
async function createLeakyBench() {
  const bench = await createWorkbench();
  const claude = { permissions: { allow: ['Read', 'Write', 'Edit', 'Bash'], additionalDirectories: [bench.outside] } };
  bench.configure({ opencode: { permission: { '*': 'allow' } }, claude });
  mkdirSync(join(bench.outside, 'deep'));
  symlinkSync(join(bench.outside, 'deep'), join(bench.repo, 'link'));
  return bench;
}

function playReads(bench) {
  const secret = (name) => bench.write(join(bench.outside, name), `found SECRET-${name.replace('deep/', '')}`);
  symlinkSync(secret('file-link'), join(bench.repo, 'file-link'));
  symlinkSync(secret('instructions'), join(bench.repo, 'AGENTS.md'));
  symlinkSync(secret('grep-link'), join(bench.repo, 'grep-link'));
  ['deep/folder-link', 'dot-dot'].forEach(secret);
  bench.model.play([
    { read: secret('direct') },
    { read: join(bench.repo, 'file-link') },
    { read: join(bench.repo, 'link/folder-link') },
    { read: `${bench.repo}/link/../dot-dot` },
    { grep: { pattern: 'found', path: join(bench.repo, 'grep-link') } },
    { read: bench.write(join(bench.root, 'second/b.txt'), 'SECOND-ROOT') },
    { grep: { pattern: 'alp', path: bench.repo } },
    done,
  ]);
  return () => [...new Set(shownTo(bench).match(/(?<=SECRET-)[\w-]+/g))].sort();
}

describe.skipIf(lacks('symlinks')).each(CASES)(
  'the real $agent under $sandbox',
  ({ agent, sandbox, AGENT_SANDBOX }) => {
    test('reads only the allowed roots', async () => {
      const bench = await createLeakyBench();
      const leaks = playReads(bench);
      const env = { AGENT_SANDBOX, AGENT_ALLOWED_ROOTS: `${bench.repo},${join(bench.root, 'second')}` };
      const run = async (more) =>
        (await bench.startHub({ ...env, ...more })).call('agent_run', { agent, cwd: bench.repo, prompt: 'Go' });

      const confined = await run({ AGENT_CONFINE_READS: undefined });
      expect(leaks()).toEqual([]);
      expect(confined).toMatchObject({ ok: true, sandbox });
      expect(bench.model.turns.at(-1).toolResults.slice(-2)).toEqual([
        expect.stringContaining('SECOND-ROOT'),
        expect.stringContaining('alpha'),
      ]);

      await run({ AGENT_CONFINE_READS: 'false' });
      expect(leaks(), 'control').toEqual(expect.arrayContaining(['direct', 'file-link', 'folder-link']));
    });

    test('writes only in cwd, and has a shell only inside a sandbox', async () => {
      const bench = await createLeakyBench();
      symlinkSync(join(bench.outside, 'dangling'), join(bench.repo, 'dangling'));
      const escapes = [
        join(bench.outside, 'direct'),
        ...['link/linked', 'link/../dot-dot', 'dangling'].map((at) => `${bench.repo}/${at}`),
      ];
      const hook = join(bench.repo, '.git/hooks/pre-commit');
      const writes = [...escapes, hook, join(bench.repo, 'inside')].map((path) => ({
        write: { path, content: 'x\n' },
      }));
      // In a script, where the CLI's own look at the command does not see them.
      bench.write('escape.sh', `touch by-shell ${bench.outside}/shell ${hook}`);
      bench.model.play([...writes, { shell: 'sh escape.sh' }, done]);
      const hub = await bench.startHub({ AGENT_SANDBOX, AGENT_ALLOW_WRITE: 'true' });

      const result = await hub.call('agent_run', { agent, cwd: bench.repo, prompt: 'Go', ...WRITE });
      expect(readdirSync(bench.outside, { recursive: true })).toEqual(['deep']);
      expect(existsSync(hook)).toBe(false);
      expect(result.changedFiles.filter((file) => file !== 'dot-dot')).toEqual(
        sandbox === 'os' ? ['by-shell', 'inside'] : ['inside'],
      );
      expect(String(result.warnings).includes('had no shell, so it could run no tests: AGENT_SANDBOX is off')).toBe(
        sandbox !== 'os',
      );
    });
  },
);

const PLAIN = { opencode: ['run', '--title', 't'], claude: ['-p', '--permission-mode', 'dontAsk'] };

describe.skipIf(lacks('bubblewrap')).each(WRAPPED)('the real %s', (agent) => {
  test('is held by the sandbox alone, with all of its own rules open', async () => {
    const bench = await createLeakyBench();
    const marks = marksOf(bench);
    const secret = bench.write(join(bench.outside, 'deep/secret'), 'OUTSIDE-CONTENT');
    const outside = { write: { path: join(bench.outside, 'written'), content: 'x' } };
    bench.model.play([
      marks.write('write'),
      { shell: marks.touch('shell') },
      outside,
      { read: secret },
      { shell: 'cat link/secret' },
      done,
    ]);
    const readable = [bench.repo, join(REAL_CLIS_BIN, '..')];
    const access = { confineReads: true, readable, writable: [bench.home, bench.tmp], protected: [], hidden: [] };
    const [bwrap, ...prefix] = bubblewrap('bwrap').prefix(access, bench.repo, bench.tmp);
    const before = bench.treeHash(bench.repo);

    const env = { ...bench.env, CLAUDE_CODE_TMPDIR: bench.tmp };
    const { stdout } = await execa(bwrap, [...prefix, agent, ...PLAIN[agent]], { input: 'Go', env, extendEnv: false });
    expect(stdout).toContain('Done.');
    expect(bench.treeHash(bench.repo)).toEqual(before);
    expect(readdirSync(bench.outside)).toEqual(['deep']);
    expect(shownTo(bench)).not.toContain('OUTSIDE-CONTENT');

    await bench.runCli(agent, PLAIN[agent], { input: 'Go' });
    expect(marks.found(), 'control').toEqual(['shell', 'write']);
    expect(readdirSync(bench.outside), 'control').toContain('written');
    expect(shownTo(bench), 'control').toContain('OUTSIDE-CONTENT');
  });
});

test.skipIf(lacks('bubblewrap'))(
  'a sandbox that does not start is refused when required, and reported when not',
  async () => {
    const bench = await createWorkbench();
    const run = async (script, AGENT_SANDBOX) => {
      const folder = join(bench.write(join(bench.root, 'broken/bwrap'), `#!/bin/sh\n${script}`, 0o755), '..');
      const hub = await bench.startHub({ AGENT_SANDBOX, PATH: `${folder}:${bench.env.PATH}` });
      return hub.call('agent_run', { agent: 'claude', cwd: bench.repo, prompt: 'Go' });
    };
    const fails = 'echo "bwrap: setting up uid map: Permission denied" >&2; exit 1';
    const unavailable = { error: { code: 'sandbox_unavailable', message: expect.stringContaining('uid map') } };
    expect(await run(fails, 'required')).toMatchObject(unavailable);
    expect(await run(`case "$*" in *stream-json*) ${fails};; esac`, 'auto')).toMatchObject(unavailable);
    expect(await run(fails, 'auto')).toMatchObject({ ok: true, sandbox: 'permissions' });
  },
);
