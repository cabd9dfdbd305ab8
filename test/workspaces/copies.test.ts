import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, onTestFinished, test } from 'vitest';
import { processesMentioning } from '../../scripts/support/processes.js';
import { listDirectory } from '../../src/common/files.js';
import { copyFiles } from '../../src/workspaces/copies/copy-files.js';
import { pruneThrowawayCopies } from '../../src/workspaces/copies/throwaway.js';
import { createWorktree, removeWorktree } from '../../src/workspaces/worktrees/lifecycle.js';
import { copyOf, readWorktree, saveWorktree, worktreePaths } from '../../src/workspaces/worktrees/store.js';
import { filesIn } from '../apply/patch-bench.js';
import { has, lacks } from '../support/capabilities.js';
import { eventually } from '../support/fake.js';
import { sh } from '../support/shell.js';
import { createCopyBench, diffCopy } from './copy-bench.js';

const read = (copy, path) => readFileSync(join(copy.tree, path), 'utf8');
const gitIn = (bench, copy, ...args) => bench.git('-C', copy.tree, ...args);
const registrations = (bench) => listDirectory(join(bench.repo, '.git/worktrees'));

describe('a private copy', () => {
  test('of the checkout has its files and its status, is diffed, and leaves no trace', async () => {
    const bench = await createCopyBench();
    bench.commit({ '.gitignore': 'node_modules\n.env\n' });
    bench.git('tag', 'v1');
    for (const path of ['a.txt', 'new.txt', 'node_modules/x.js', '.env']) bench.write(path, 'mine\n');
    const before = filesIn(join(bench.repo, '.git'));

    await bench.withCopy({}, async (copy) => {
      expect(readdirSync(copy.tree).sort()).toEqual(['.git', '.gitignore', 'a.txt', 'new.txt', 'node_modules']);
      expect(gitIn(bench, copy, 'status', '--porcelain')).toBe(' M a.txt\n?? new.txt');
      expect(gitIn(bench, copy, 'describe', '--tags')).toBe('v1');
      expect((await diffCopy(bench.env, copy)).paths).toEqual([]);
      for (const path of ['new.txt', 'node_modules/x.js']) bench.write(join(copy.tree, path), 'edited\n');
      const { paths, patch } = await diffCopy(bench.env, copy);
      expect([paths, patch.toString()]).toEqual([['new.txt'], expect.stringContaining('-mine\n+edited\n')]);
      expect(filesIn(join(bench.repo, '.git'))).toEqual(before);
    });
    expect(readdirSync(join(bench.stateDir, 'copies'))).toEqual([]);
  });

  test.skipIf(lacks('scripts'))('of a tree has the stored bytes, and runs no filter or hook', async () => {
    const bench = await createCopyBench();
    bench.write('.git/info/exclude', 'node_modules\n');
    bench.commit({ '.gitattributes': 'a.txt filter=x\nb.txt filter=y eol=crlf\n', 'b.txt': 'b\n' });
    bench.git('update-index', '--add', '--cacheinfo', `160000,${bench.git('rev-parse', 'HEAD')},module`);
    bench.git('commit', '-qm', 'Add a submodule');
    const commit = bench.git('rev-parse', 'HEAD');
    bench.commit({ 'a.txt': 'later\n', 'node_modules/x.js': 'installed' });
    const trap = (name) => bench.write(join(bench.root, name), `#!/bin/sh\ntouch ${bench.outside}/${name}\ncat`, 0o755);
    for (const step of ['clean', 'smudge']) bench.git('config', `filter.x.${step}`, trap(step));
    bench.git('config', '--global', 'filter.y.smudge', trap('global'));
    for (const hook of ['post-checkout', 'post-index-change'])
      symlinkSync(trap(hook), join(bench.repo, '.git/hooks', hook));

    await bench.withCopy(bench.treeOf('HEAD~'), async (copy) => {
      expect(['a.txt', 'b.txt'].map((path) => read(copy, path))).toEqual(['alpha\n', 'b\n']);
      expect(existsSync(join(copy.tree, 'node_modules'))).toBe(false);
      expect(copy.head).toBe(commit);
      bench.write(join(copy.tree, 'a.txt'), 'edited\n');
      expect((await diffCopy(bench.env, copy)).paths).toEqual(['a.txt']);
    });
    expect(readdirSync(bench.outside)).toEqual([]);

    bench.git('worktree', 'add', '-q', '--detach', join(bench.root, 'control'), commit);
    expect(readdirSync(bench.outside), 'control').toEqual(
      expect.arrayContaining(['smudge', 'global', 'post-checkout']),
    );
  });

  test.each(['nothing', '--all', '^HEAD', 'HEAD:a.txt'])('of the commit %s is refused', async (commit) => {
    const bench = await createCopyBench();
    await expect(bench.withCopy({ commit }, () => {})).rejects.toMatchObject({
      code: 'invalid_argument',
    });
  });

  test.skipIf(lacks('symlinks'))('of a tree writes nothing through its links', async () => {
    const bench = await createCopyBench();
    symlinkSync(bench.outside, join(bench.repo, 'pkg'));
    const commit = bench.commit({ '.gitignore': 'node_modules\n' });
    rmSync(join(bench.repo, 'pkg'));
    bench.commit({ 'pkg/sub/index.js': '', 'pkg/node_modules/x.js': '' });

    await bench.withCopy(bench.treeOf(commit), async (copy) => {
      await copyFiles(bench.repo, copy.tree, ['pkg/node_modules'], {});
      expect(readdirSync(bench.outside)).toEqual([]);
      writeFileSync(join(copy.tree, 'pkg/control'), '');
    });
    const inLink = bench.withCopy({ ...bench.treeOf(commit), cwd: join(bench.repo, 'pkg/sub') }, () => {});
    await expect(inLink).rejects.toMatchObject({ code: 'invalid_cwd' });
    expect(readdirSync(bench.outside)).toEqual(['control']);
  });

  test.skipIf(lacks('shell'))('is copied again with its edits', async () => {
    const bench = await createCopyBench();
    bench.commit({ '.gitignore': 'node_modules\n', '.gitattributes': '* text=auto eol=crlf\n', gone: 'x' });
    for (const path of ['draft.txt', 'node_modules/x.js']) bench.write(path, 'mine\n');
    const edit = (copy, script) => sh(script, copy.tree, bench.env);

    await bench.withCopy({}, async (first) => {
      edit(first, String.raw`echo 1 >> draft.txt; rm gone; printf '\000\377' > b.bin; echo bad > node_modules/x.js`);
      const { patch } = await diffCopy(bench.env, first);
      bench.write('draft.txt', 'changed in the checkout since\n');

      await bench.withCopy({ from: 'copy', copy: first }, async (copy) => {
        expect(filesIn(copy.tree)).toEqual(filesIn(first.tree));
        expect((await diffCopy(bench.env, copy)).patch).toEqual(patch);
      });

      expect(readdirSync(join(bench.stateDir, 'copies'))).toHaveLength(1);
    });
  });

  test("gets the ignored paths that the project's file includes, but no secrets and none of the hub's state", async () => {
    const bench = await createCopyBench();
    bench.commit({
      '.gitignore': 'vendor\n.env\n*.gen\n',
      '.agent-hub.toml': 'include = ["vendor/", "src", ".env"]\nallow_write = true\n',
      'src/index.js': '',
    });
    const [wanted, secrets] = [
      ['src/a.gen', 'vendor/lib.js'],
      ['.env', 'src/.env', 'vendor/deep/.env'],
    ];
    const others = ['b.gen', 'other/vendor/lib.js', 'vendor/state/runs/record.json'];
    for (const path of [...wanted, ...secrets, ...others]) bench.write(path, '');
    const copied = ({ tree }) => [...wanted, ...secrets, ...others].filter((path) => existsSync(join(tree, path)));
    bench.hub.settings.stateDir = join(bench.repo, 'vendor/state');

    const worktree = await createWorktree(bench.hub, await bench.repository(), bench.repo, 'id');
    const copy = copyOf(bench.hub.settings.stateDir, worktree);
    expect(copied(copy)).toEqual(wanted);
    expect(worktree.warnings).toEqual([
      expect.stringContaining('".env"'),
      expect.stringContaining('allow_write'),
      expect.stringContaining('src/.env, vendor/deep/.env.'),
    ]);
    expect((await diffCopy(bench.env, copy)).paths).toEqual([]);
    expect(await bench.withCopy({ from: 'copy', copy }, copied)).toEqual(wanted);

    bench.hub.settings.worktreeInclude = ['.env', 'vendor/deep'];
    expect(await bench.withCopy({}, copied), 'control').toEqual([...wanted, ...secrets]);
  });

  test('that a power cut left is pruned by its age', async () => {
    const bench = await createCopyBench();
    const file = bench.write(join(bench.stateDir, 'copies/left/hub-left/a.txt'), '');
    pruneThrowawayCopies(bench.stateDir, Date.now() - 60_000);
    expect(existsSync(file)).toBe(true);
    pruneThrowawayCopies(bench.stateDir, Date.now() + 60_000);
    expect(readdirSync(join(bench.stateDir, 'copies'))).toEqual([]);
  });
});

describe('a worktree', () => {
  test('is a private copy, whose description is validated and keeps no warning', async () => {
    const bench = await createCopyBench();
    const { warnings, ...worktree } = await createWorktree(bench.hub, await bench.repository(), bench.repo, 'id');
    const { description, tree } = worktreePaths(bench.stateDir, 'id');
    saveWorktree(bench.stateDir, { ...worktree, ...{ warnings } });
    expect(JSON.parse(readFileSync(description, 'utf8'))).toEqual(worktree);

    bench.write(join(tree, 'a.txt'), 'edited\n');
    const copy = copyOf(bench.stateDir, readWorktree(bench.stateDir, 'id'));
    expect(await bench.withCopy({ from: 'copy', copy }, (again) => read(again, 'a.txt'))).toBe('edited\n');

    const released = { ...worktree, head: undefined };
    const reads = (stored) => (bench.write(description, JSON.stringify(stored)), readWorktree(bench.stateDir, 'id'));
    expect(reads(released)).toEqual(released);
    for (const damage of [{ version: 2 }, { base: '--output=x' }, { included: null }, { root: undefined }])
      expect(reads({ ...worktree, ...damage })).toBeUndefined();

    expect(registrations(bench)).toEqual(['hub-id']);
    removeWorktree(bench.stateDir, 'id');
    expect(registrations(bench)).toEqual([]);
  });

  test('that fails half made leaves no registration', async () => {
    const bench = await createCopyBench();
    const repository = await bench.repository();
    const git = (args, options) => {
      if (args[0] === 'ls-files') throw new Error(`failed with ${registrations(bench)}`);
      return repository.git(args, options);
    };
    await expect(createWorktree(bench.hub, { ...repository, git }, bench.repo, 'id')).rejects.toMatchObject({
      code: 'storage_failed',
      message: expect.stringContaining('failed with hub-id'),
    });
    expect([registrations(bench), readdirSync(join(bench.stateDir, 'worktrees'))]).toEqual([[], []]);
  });
});

test.each([
  ['the first sandbox', {}],
  ["Codex's sandbox", { AGENT_SANDBOX: 'off' }],
  ['no sandbox', { AGENT_SANDBOX: 'off', AGENT_CODEX_BIN: '/no/such/codex', AGENT_UNSANDBOXED_CHECKS: 'true' }],
])('a killed hub leaves no throwaway copy, half-made worktree, registration or command in %s', async (_, env) => {
  const bench = await createCopyBench();
  const args = [
    '--import',
    'tsx',
    'test/workspaces/doomed-hub.ts',
    bench.repo,
    has.bubblewrap ? `touch started; sleep 600; : ${bench.root}` : '',
  ];
  const doomed = execa(process.execPath, args, { env: { ...bench.env, ...env }, extendEnv: false, reject: false });
  onTestFinished(() => void doomed.kill('SIGKILL'));
  const inState = (folder) => listDirectory(join(bench.stateDir, folder));
  const traces = () => [inState('copies'), inState('worktrees'), registrations(bench)];
  const hasStarted = (id) => existsSync(join(bench.stateDir, 'copies', id, `hub-${id}`, 'started'));
  await eventually(() => inState('copies').some(hasStarted)).toBe(true);
  expect(traces(), 'control').toEqual([[expect.any(String)], ['id'], ['hub-id']]);

  doomed.kill('SIGKILL');
  await eventually(() => [...traces(), processesMentioning(bench.root)]).toEqual([[], [], [], []]);
});
