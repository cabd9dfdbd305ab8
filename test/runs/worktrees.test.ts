import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, readlinkSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { lacks } from '../support/capabilities.js';
import { createFakeBench, WRITE } from '../support/fake.js';
import { createWorkbench } from '../support/workbench.js';

const ISOLATED = { ...WRITE, isolation: 'worktree' };
const doing = (...commands) => [{ shell: commands.join(' && ') }, { answer: 'Done.' }];
const read = (bench, path) => readFileSync(join(bench.repo, path), 'utf8');
const gitState = (bench) => [
  readFileSync(join(bench.repo, '.git/index')),
  bench.git('for-each-ref'),
  bench.git('count-objects'),
];

function commit(bench, files) {
  for (const [path, content] of Object.entries(files)) bench.write(path, content);
  bench.git('add', '--force', '--', ...Object.keys(files));
  bench.git('commit', '-qm', 'Add files');
}

test('the real Codex and OpenCode solve one task at once over a dirty checkout; one patch is applied, one discarded', async () => {
  const bench = await createWorkbench();
  bench.write('staged.txt', 'staged\n');
  bench.git('add', 'staged.txt');
  bench.write('a.txt', 'edited by the user\n');
  bench.write('untracked.txt', 'not yet added\n');
  const before = gitState(bench);
  bench.model.play([
    { read: 'untracked.txt' },
    ({ agent }) => ({ write: { path: 'solution.txt', content: `by ${agent}\n` } }),
    ({ toolResults }) => ({ text: toolResults[0] }),
  ]);
  const hub = await bench.startHub({ AGENT_ALLOW_WRITE: 'true' });
  const solve = (agent) => hub.call('agent_run', { agent, cwd: bench.repo, prompt: 'Solve it', ...ISOLATED });
  const [codex, opencode] = await Promise.all([solve('codex'), solve('opencode')]);

  const solved = { finalMessage: expect.stringContaining('not yet added'), changedFiles: ['solution.txt'] };
  expect([codex, opencode]).toMatchObject([
    solved,
    { ...solved, diffSummary: { files: 1, insertions: 1, deletions: 0 } },
  ]);
  expect(existsSync(join(bench.repo, 'solution.txt'))).toBe(false);

  bench.model.play([{ read: 'solution.txt' }, ({ toolResults }) => ({ text: toolResults[0] })]);
  for (const { agent, sessionId } of [codex, opencode]) {
    const followUp = await hub.call('agent_run', { agent, cwd: bench.repo, prompt: 'Show it', session_id: sessionId });
    expect(followUp.finalMessage).toContain(`by ${agent}`);
  }
  expect((await hub.call('agent_result', { run_id: opencode.runId, part: 'diff' })).text).toContain('+by opencode');
  expect(await hub.call('agent_apply', { run_id: opencode.runId })).toMatchObject({
    ok: true,
    changedFiles: ['solution.txt'],
  });
  expect(await hub.call('agent_apply', { run_id: codex.runId, action: 'discard' })).toMatchObject({ ok: true });

  expect(['solution.txt', 'a.txt', 'untracked.txt'].map((path) => read(bench, path))).toEqual([
    'by opencode\n',
    'edited by the user\n',
    'not yet added\n',
  ]);
  expect(gitState(bench)).toEqual(before);
  expect(bench.git('worktree', 'list').split('\n')).toHaveLength(1);
  expect(readdirSync(join(bench.stateDir, 'worktrees'))).toEqual([]);
});

test.skipIf(lacks('confinedCodex'))(
  'a read-only follow-up reads as much of the worktree as the roots allow of the repository',
  async () => {
    const bench = await createWorkbench();
    const cwd = join(bench.write('sub/b.txt', ''), '..');
    const readsParent = async (AGENT_ALLOWED_ROOTS) => {
      const hub = await bench.startHub({ AGENT_ALLOW_WRITE: 'true', AGENT_ALLOWED_ROOTS });
      bench.model.play([{ text: 'Done.' }]);
      const { sessionId } = await hub.call('codex_run', { cwd, prompt: 'Go', ...ISOLATED });
      bench.model.play([{ read: '../a.txt' }, ({ toolResults }) => ({ text: toolResults[0] })]);
      return (await hub.call('codex_run', { cwd, prompt: 'Read', session_id: sessionId })).finalMessage.includes(
        'alpha',
      );
    };
    expect([await readsParent(bench.repo), await readsParent(cwd)]).toEqual([true, false]);
  },
);

describe.skipIf(lacks('shell'))('with a fake CLI', () => {
  test.skipIf(lacks('modes', 'symlinks'))(
    'a patch is exact: binary files, renames, modes, links, CRLF, non-ASCII names and secrets',
    async () => {
      const bench = await createFakeBench();
      const secret = `ghp_${'Ab1'.repeat(12)}`;
      commit(bench, {
        '.gitattributes': '* text=auto\n',
        'dos.txt': 'one\r\ntwo\r\n',
        'old.txt': 'same\n'.repeat(9),
        'run.sh': '',
        gone: '',
      });
      bench.git('config', 'apply.whitespace', 'fix');
      const result = await bench.run(
        doing(
          String.raw`printf 'one\r\n2  \r\n' > dos.txt`,
          String.raw`printf '\000\377\n' > image.bin`,
          String.raw`printf 'caf\351\n' > latin1.txt`,
          `mv old.txt "né 漢.txt" && chmod +x run.sh && rm gone && ln -s a.txt link && echo ${secret} > key.txt`,
        ),
        ISOLATED,
      );
      expect(result.changedFiles).toEqual([
        'dos.txt',
        'gone',
        'image.bin',
        'key.txt',
        'latin1.txt',
        'link',
        'né 漢.txt',
        'old.txt',
        'run.sh',
      ]);
      expect((await bench.hub.call('agent_result', { run_id: result.runId, part: 'diff' })).text).toContain(
        '+[REDACTED]',
      );
      expect((await bench.hub.call('agent_apply', { run_id: result.runId })).changedFiles).toEqual(result.changedFiles);

      expect(read(bench, 'dos.txt')).toBe('one\r\n2  \r\n');
      expect([...readFileSync(join(bench.repo, 'image.bin'))]).toEqual([0, 255, 10]);
      expect(readFileSync(join(bench.repo, 'latin1.txt'), 'latin1')).toBe('café\n');
      expect(read(bench, 'né 漢.txt')).toBe('same\n'.repeat(9));
      expect(read(bench, 'key.txt')).toBe(`${secret}\n`);
      expect(statSync(join(bench.repo, 'run.sh')).mode & 0o100).toBe(0o100);
      expect(readlinkSync(join(bench.repo, 'link'))).toBe('a.txt');
      expect(['old.txt', 'gone'].filter((path) => existsSync(join(bench.repo, path)))).toEqual([]);
      expect((await bench.hub.call('agent_apply', { run_id: result.runId })).error.message).toContain(
        'already applied',
      );
    },
  );

  test('a conflict, a closed gate or a held lock changes nothing and keeps the patch', async () => {
    const bench = await createFakeBench();
    const { runId } = await bench.run(doing('echo new > 0.txt', 'echo agent > a.txt'), ISOLATED);
    const apply = async (hub = bench.hub) => (await hub.call('agent_apply', { run_id: runId })).error?.code;
    bench.write('a.txt', 'user\n');
    const before = bench.treeHash(bench.repo);
    expect(await apply()).toBe('patch_conflict');
    expect(await apply(await bench.startHub({ AGENT_ALLOW_WRITE: 'false' }))).toBe('write_not_allowed');
    const gate = bench.gate();
    const writer = bench.run(gate.steps, WRITE);
    await gate.reached();
    expect(await apply()).toBe('write_lock_conflict');
    gate.open();
    await writer;
    expect(bench.treeHash(bench.repo)).toEqual(before);

    bench.write('a.txt', 'alpha\n');
    expect(await apply()).toBeUndefined();
    expect([read(bench, '0.txt'), read(bench, 'a.txt')]).toEqual(['new\n', 'agent\n']);
  });

  test('a write that fails halfway is undone', async () => {
    const bench = await createFakeBench();
    const { runId } = await bench.run(
      doing('echo agent > a.txt', 'mkdir b z', 'echo x > b/new', 'echo x > z/new'),
      ISOLATED,
    );
    // Git's check does not see that a file stands where a folder is needed.
    bench.write('z', 'in the way\n');
    const before = bench.treeHash(bench.repo);
    expect((await bench.hub.call('agent_apply', { run_id: runId })).error.code).toBe('patch_conflict');
    expect(bench.treeHash(bench.repo)).toEqual(before);

    const patch = readFileSync(join(bench.stateDir, 'runs', runId, 'patch.diff'));
    expect(() =>
      execFileSync('git', ['apply'], { cwd: bench.repo, env: bench.env, input: patch, stdio: 'pipe' }),
    ).toThrow();
    expect(read(bench, 'a.txt'), 'control: git alone stops halfway').toBe('agent\n');
  });

  test('a follow-up stays in the worktree, and stays isolated after its patch was applied', async () => {
    const bench = await createFakeBench();
    const first = await bench.run(doing('echo 1 > one.txt'), ISOLATED);
    const followUp = { ...WRITE, session_id: first.sessionId };
    const second = await bench.run(
      doing('cp one.txt two.txt', 'git add -A', 'git -c user.name=a -c user.email=a@b commit -qm x'),
      followUp,
    );
    expect(second).toMatchObject({ worktree: first.worktree, changedFiles: ['one.txt', 'two.txt'] });
    expect(await bench.hub.call('agent_apply', { run_id: first.runId })).toMatchObject({
      changedFiles: ['one.txt', 'two.txt'],
      warnings: [expect.stringContaining(second.runId)],
    });

    expect((await bench.run(doing('true'), { session_id: first.sessionId })).ok).toBe(true);
    expect((await bench.run(doing('cp two.txt three.txt'), followUp)).changedFiles).toEqual(['three.txt']);
    expect(existsSync(join(bench.repo, 'three.txt'))).toBe(false);
  });

  test('included paths are copies, other ignored files stay behind, and neither is in the patch', async () => {
    const bench = await createFakeBench({ AGENT_WORKTREE_INCLUDE: 'node_modules/, build/cache' });
    commit(bench, { '.gitignore': 'node_modules\n.env\nbuild\n*.log\n', 'pkg/index.js': '', 'tracked.log': 'old\n' });
    for (const path of ['node_modules/x/i.js', 'pkg/node_modules/y.js', 'build/cache/c', 'build/out', '.env'])
      bench.write(path, 'original');
    const checks = 'test -f pkg/node_modules/y.js -a -f build/cache/c -a ! -e build/out -a ! -e .env';
    const result = await bench.run(
      doing(checks, 'echo changed > node_modules/x/i.js', 'echo new > tracked.log'),
      ISOLATED,
    );
    expect(result).toMatchObject({ ok: true, changedFiles: ['tracked.log'] });
    expect(read(bench, 'node_modules/x/i.js')).toBe('original');
  });

  test('a subdirectory, a repository with no commit, and a folder outside git', async () => {
    const bench = await createFakeBench();
    rmSync(join(bench.repo, '.git'), { recursive: true });
    expect((await bench.run(doing('true'), ISOLATED)).error.code).toBe('not_a_git_repo');

    bench.git('init', '-q');
    bench.write('sub/b.txt', 'b\n');
    const result = await bench.run(doing('cat ../a.txt >> b.txt', 'echo x > ../stray.txt'), {
      ...ISOLATED,
      cwd: join(bench.repo, 'sub'),
    });
    expect(result.changedFiles).toEqual(['b.txt']);
    await bench.hub.call('agent_apply', { run_id: result.runId });
    expect(read(bench, 'sub/b.txt')).toBe('b\nalpha\n');
    expect(existsSync(join(bench.repo, 'stray.txt'))).toBe(false);
  });

  test('no work is dropped in silence: nested repositories are in the patch, and ignored files are named', async () => {
    const bench = await createFakeBench();
    commit(bench, { '.gitignore': 'node_modules\n*.local\ndist\n' });
    bench.write('node_modules/x.js', '');
    const nested = 'git init -q pkg && git init -q pkg/inner && git init -q empty && echo out > pkg/.gitignore';
    const files = 'touch pkg/main.rs pkg/out pkg/inner/deep.rs app.local';
    const result = await bench.run(doing(nested, files, 'sed -i.local 1d .gitignore'), ISOLATED);
    const changedFiles = ['.gitignore', 'pkg/.gitignore', 'pkg/inner/deep.rs', 'pkg/main.rs'];
    expect(result).toMatchObject({
      changedFiles,
      warnings: [
        expect.stringContaining('ignores them: .gitignore.local, app.local, empty/, pkg/out.'),
        expect.stringContaining('pkg/.git/config'),
      ],
    });
    expect(await bench.hub.call('agent_apply', { run_id: result.runId })).toMatchObject({
      changedFiles,
      warnings: [
        expect.stringMatching(/ignores them: .*app\.local.* are kept in /),
        expect.stringMatching(/^Not applied.*pkg\/\.git\/config/),
      ],
    });

    const runIn = (file) => bench.run(doing('true'), { ...ISOLATED, cwd: join(bench.write(file, ''), '..') });
    expect((await runIn('dist/project/a')).error.code).toBe('not_a_git_repo');
    commit(bench, { 'dist/tracked/a': '' });
    expect((await runIn('dist/tracked/a')).ok).toBe(true);
  });

  test('a follow-up in another directory is refused, unless it leaves the worktree', async () => {
    const bench = await createFakeBench();
    const { sessionId } = await bench.run(doing('echo 1 > one.txt'), ISOLATED);
    const elsewhere = { session_id: sessionId, cwd: join(bench.write('other/b.txt', ''), '..') };
    for (const mode of [{}, WRITE]) {
      expect((await bench.run(doing('true'), { ...elsewhere, ...mode })).error.code).toBe('invalid_argument');
    }
    expect((await bench.run(doing('test -f b.txt'), { ...elsewhere, isolation: 'none' })).ok).toBe(true);
  });

  test("a patch applies after its checkout, or the objects of the user's repository, are gone", async () => {
    const bench = await createFakeBench();
    const losses = {
      checkout: ({ worktree }) => rmSync(worktree, { recursive: true }),
      objects: () => [bench.git('reset', '-q'), bench.git('gc', '-q', '--prune=now')],
    };
    for (const [name, lose] of Object.entries(losses)) {
      bench.write(name, `staged ${name}\n`);
      bench.git('add', name);
      const result = await bench.run(doing(`echo more >> ${name}`), ISOLATED);
      lose(result);
      expect(await bench.hub.call('agent_apply', { run_id: result.runId })).toMatchObject({
        changedFiles: [name],
        warnings: name === 'checkout' ? [expect.stringContaining('its last run saved')] : [],
      });
      expect(read(bench, name)).toBe(`staged ${name}\nmore\n`);
    }
  });

  test('edits made in the worktree after the run are applied, with a warning', async () => {
    const bench = await createFakeBench();
    const { runId, worktree } = await bench.run(doing('echo 1 > one.txt'), ISOLATED);
    bench.write(join(worktree, 'two.txt'), '');
    expect(await bench.hub.call('agent_apply', { run_id: runId })).toMatchObject({
      changedFiles: ['one.txt', 'two.txt'],
      warnings: [expect.stringContaining('after the run')],
    });
  });

  test('a state folder inside the repository is not copied, and is no change', async () => {
    const bench = await createFakeBench();
    const { run, call } = await bench.startHub({ AGENT_STATE_DIR: join(bench.repo, 'home/state') });
    expect((await run(doing('test ! -e home/state', 'touch b'), ISOLATED)).changedFiles).toEqual(['b']);
    expect((await call('agent_review', { cwd: bench.repo })).error.code).toBe('nothing_to_review');
    expect((await run(doing('touch c'), WRITE)).changedFiles).toEqual(['c']);
  });

  test('an in-place run sees what git does not, and takes no ignored file for a new one', async () => {
    const bench = await createFakeBench();
    commit(bench, { '.gitignore': '.env\nnode_modules\n', skipped: '', assumed: '' });
    bench.git('update-index', '--skip-worktree', 'skipped');
    bench.git('update-index', '--assume-unchanged', 'assumed');
    bench.git('init', '-q', 'nested');
    for (const path of ['.env', 'node_modules/x.js']) bench.write(path, 'private\n');
    const edits = 'for f in skipped assumed .gitignore nested/.git/hooks/pre-commit; do echo x > $f; done';
    const { runId, changedFiles } = await bench.run(doing(edits), WRITE);
    expect(changedFiles).toEqual(['.gitignore', 'assumed', 'nested/.git/hooks/pre-commit', 'skipped']);
    expect((await bench.hub.call('agent_result', { run_id: runId, part: 'diff' })).text).not.toContain('private');
  });

  test.skipIf(lacks('symlinks'))(
    "an in-place run lists what really changed, and not the user's earlier edits",
    async () => {
      const bench = await createFakeBench();
      commit(bench, {
        '.gitignore': 'ignored\n',
        'same.txt': 'same\n',
        'dirty.txt': '',
        'revert.txt': 'old\n',
        'dir/f': '',
      });
      for (const path of ['a.txt', 'dirty.txt', 'revert.txt', 'mine.txt', 'ignored/kept']) bench.write(path, 'user\n');
      const before = gitState(bench);
      const commands = [
        'echo more >> dirty.txt',
        'echo same > same.txt',
        'echo old > revert.txt',
        'echo x > ignored/new',
      ];
      const result = await bench.run(doing(...commands, 'rm -r dir', 'ln -s ignored dir'), WRITE);
      expect(result.changedFiles).toEqual(['dir', 'dir/f', 'dirty.txt', 'ignored/new', 'revert.txt']);
      expect((await bench.hub.call('agent_result', { run_id: result.runId, part: 'diff' })).text).toContain(
        ' user\n+more',
      );
      expect(gitState(bench)).toEqual(before);

      rmSync(join(bench.repo, '.git'), { recursive: true });
      expect((await bench.run(doing('rm a.txt', 'mkdir n', 'echo x > n/é'), WRITE)).changedFiles).toEqual([
        'a.txt',
        'n/é',
      ]);
    },
  );

  test.skipIf(lacks('scripts'))("the hub's git commands run nothing that the repository's config names", async () => {
    const bench = await createFakeBench();
    const trap = (name) =>
      bench.write(join(bench.root, 'traps', name), `#!/bin/sh\ntouch '${bench.outside}/${name}'\ncat`, 0o755);
    mkdirSync(join(bench.repo, 'module'));
    const inModule = (...args) => bench.git('-C', 'module', ...args);
    inModule('init', '-q');
    bench.write('module/.gitattributes', '* filter=inner\n');
    inModule('add', '.');
    inModule('commit', '-qm', 'Start');
    bench.git('update-index', '--add', 'module');
    commit(bench, { '.gitattributes': '*.txt filter=x diff=x\n' });
    const config = {
      'core.fsmonitor': 'fsmonitor',
      'filter.x.clean': 'clean',
      'filter.x.smudge': 'smudge',
      'diff.external': 'external',
      'diff.x.textconv': 'textconv',
    };
    for (const [key, name] of Object.entries(config)) bench.git('config', key, trap(name));
    inModule('config', 'filter.inner.clean', trap('inner'));
    for (const hook of ['post-checkout', 'post-index-change', 'reference-transaction']) {
      symlinkSync(trap(hook), join(bench.repo, '.git/hooks', hook));
    }
    bench.write('a.txt', 'dirty\n');
    bench.write('module/.gitattributes', '* filter=inner\r');

    expect((await bench.run(doing('echo 1 > b.txt'), WRITE)).changedFiles).toEqual(['b.txt']);
    const { runId } = await bench.run(doing('echo 2 > a.txt'), ISOLATED);
    expect((await bench.hub.call('agent_apply', { run_id: runId })).changedFiles).toEqual(['a.txt']);
    expect(readdirSync(bench.outside)).toEqual([]);

    bench.git('diff');
    bench.git('add', '-A');
    bench.git('worktree', 'add', '-q', '--detach', join(bench.root, 'control'));
    expect(readdirSync(bench.outside), 'control').toEqual(
      expect.arrayContaining(['clean', 'fsmonitor', 'inner', 'post-checkout', 'smudge']),
    );
  });
});
