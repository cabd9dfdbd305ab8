import { execFileSync } from 'node:child_process';
import {
  appendFileSync,
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { forbiddenPathTest } from '../../src/workspaces/apply/forbidden-paths.js';
import { toBytePath } from '../../src/workspaces/byte-path.js';
import { lacks } from '../support/capabilities.js';
import { shellPath } from '../support/shell.js';
import { createPatchBench, filesIn } from './patch-bench.js';

const numbered = (count) => Array.from({ length: count }, (_, index) => `line ${index}\n`).join('');
const replaceIn = (file, from, to) => writeFileSync(file, readFileSync(file, 'utf8').replace(from, to));

test('an edit lands in its own block, though the user has put a look-alike at its line', async () => {
  const bench = await createPatchBench();
  const block = (name, retries = 1) =>
    `${name}:\n  a: 1\n  b: 2\n  c: 3\n  retries: ${retries}\n  d: 4\n  e: 5\n  f: 6\n`;
  bench.write('jobs.yml', block('build') + block('test'));
  const runId = await bench.makePatch((folder) =>
    writeFileSync(join(folder, 'jobs.yml'), block('build') + block('test', 9)),
  );
  const mine = block('lint') + block('build') + block('test');
  bench.write('jobs.yml', mine);

  const { stdout: patch } = await bench.cli(['show', runId, '--part', 'diff']);
  execFileSync('git', ['apply'], { cwd: bench.repo, env: bench.env, input: `${patch}\n` });
  expect(bench.read('jobs.yml'), 'control: git apply').toBe(block('lint') + block('build', 9) + block('test'));

  bench.write('jobs.yml', mine);
  expect(await bench.apply(runId)).toMatchObject({ changedFiles: ['jobs.yml'], mergedFiles: ['jobs.yml'] });
  expect(bench.read('jobs.yml')).toBe(block('lint') + block('build') + block('test', 9));
});

test("the user's edit follows a file that the agent renamed, and comes back with it", async () => {
  const bench = await createPatchBench();
  bench.write('old.txt', numbered(30));
  const runId = await bench.makePatch((folder) => {
    renameSync(join(folder, 'old.txt'), join(folder, 'new.txt'));
    appendFileSync(join(folder, 'new.txt'), 'agent\n');
  });
  bench.write('old.txt', `user\n${numbered(30)}`);
  expect((await bench.apply(runId)).changedFiles).toEqual(['new.txt', 'old.txt']);
  expect(bench.read('new.txt')).toBe(`user\n${numbered(30)}agent\n`);
  replaceIn(join(bench.repo, 'new.txt'), 'line 15', 'later');
  await bench.apply(runId, 'undo');
  expect(bench.read('old.txt')).toBe(`user\n${numbered(30).replace('line 15', 'later')}`);
  expect(existsSync(join(bench.repo, 'new.txt'))).toBe(false);
});

test('an undo keeps later work, refuses a clash, and can be followed by an apply or a discard', async () => {
  const bench = await createPatchBench();
  bench.write('file', numbered(30));
  mkdirSync(join(bench.repo, 'empty'));
  const runId = await bench.makePatch((folder) => {
    replaceIn(join(folder, 'file'), 'line 5\n', 'agent\nagain\n');
    for (const name of ['made', 'empty']) bench.write(join(folder, name, 'new'), name);
  });
  const codeOf = async (action) => (await bench.apply(runId, action)).error?.code;
  const isPending = async () => JSON.parse((await bench.cli(['runs', '--json'])).stdout).runs[0].patchPending;
  expect([await codeOf('undo'), await codeOf('apply'), await codeOf('apply'), await codeOf('discard')]).toEqual([
    'invalid_argument',
    undefined,
    'invalid_argument',
    'invalid_argument',
  ]);
  expect(await isPending()).toBeUndefined();

  appendFileSync(join(bench.repo, 'file'), 'later\n');
  bench.write('made/new', 'edited');
  const before = filesIn(bench.repo);
  expect((await bench.apply(runId, 'undo')).error).toMatchObject({
    code: 'patch_conflict',
    message: expect.stringContaining('made/new'),
  });
  expect(filesIn(bench.repo)).toEqual(before);

  bench.write('made/new', 'made');
  const undone = JSON.parse((await bench.cli(['apply', runId, '--undo', '--json'])).stdout);
  expect(undone).toMatchObject({ action: 'undo', mergedFiles: ['file'], diffSummary: { insertions: 1, deletions: 4 } });
  expect(bench.read('file')).toBe(`${numbered(30)}later\n`);
  expect(Object.keys(filesIn(bench.repo))).toEqual(['a.txt', 'empty/', 'file']);
  expect(await isPending()).toBe(true);

  expect((await bench.apply(runId)).changedFiles).toEqual(['empty/new', 'file', 'made/new']);
  expect([await codeOf('undo'), await codeOf('discard'), await codeOf('apply')]).toEqual([
    undefined,
    undefined,
    'invalid_argument',
  ]);
  expect(readdirSync(join(bench.stateDir, 'applied'))).toEqual([]);
});

test('a binary file is replaced only if the user has not changed it', async () => {
  const bench = await createPatchBench();
  bench.write('image', `\0${numbered(30)}`);
  const runId = await bench.makePatch((folder) => appendFileSync(join(folder, 'image'), 'agent'));
  replaceIn(join(bench.repo, 'image'), 'line 1\n', 'user\n');
  expect((await bench.apply(runId)).error.code).toBe('patch_conflict');
  bench.write('image', `\0${numbered(30)}`);
  expect((await bench.apply(runId)).changedFiles).toEqual(['image']);
});

test.each([true, false])(
  'line endings that changed meanwhile are no edit if git converts them: %s',
  async (converts) => {
    const bench = await createPatchBench();
    bench.git('config', 'core.autocrlf', String(converts));
    const dos = (text) => text.replaceAll('\n', '\r\n');
    bench.write('file', numbered(30));
    const runId = await bench.makePatch((folder) => {
      appendFileSync(join(folder, 'file'), 'agent\n');
      rmSync(join(folder, 'a.txt'));
    });
    bench.write('file', dos(`user\n${numbered(30)}`));
    bench.write('a.txt', dos('alpha\n'));
    expect((await bench.apply(runId)).error?.code).toBe(converts ? undefined : 'patch_conflict');
    expect(bench.read('file')).toBe(dos(`user\n${numbered(30)}${converts ? 'agent\n' : ''}`));
  },
);

test('new files that git ignores outlive the worktree, and a piped diff is exact', async () => {
  const bench = await createPatchBench();
  bench.write('.gitignore', '*.log\n');
  const runId = await bench.makePatch((folder) => {
    bench.write(join(folder, 'logs/important.log'), 'only copy');
    bench.write(join(folder, 'code.js'), '// note\rrun()\n');
  });
  expect((await bench.cli(['show', runId, '--part', 'diff'])).stdout).toContain('+// note\rrun()');
  const [warning] = (await bench.apply(runId)).warnings;
  expect(readFileSync(join(/kept in (.*) as long/.exec(warning)[1], 'logs/important.log'), 'utf8')).toBe('only copy');
});

test('a repository with SHA-256 ids merges too', async () => {
  const bench = await createPatchBench();
  rmSync(join(bench.repo, '.git'), { recursive: true });
  bench.git('init', '-q', '--object-format=sha256');
  bench.write('file', numbered(30));
  const runId = await bench.makePatch((folder) => {
    appendFileSync(join(folder, 'file'), 'agent\n');
    rmSync(join(folder, 'a.txt'));
  });
  bench.write('file', `user\n${numbered(30)}`);
  expect(await bench.apply(runId)).toMatchObject({ changedFiles: ['a.txt', 'file'], mergedFiles: ['file'] });
});

test.each([
  ...['.git', '.git/config', 'sub/.GIT/hooks/x', '.git./config', '.git /config', 'GIT~1/config', '.g\u200cit/config'],
  ...['.git::$INDEX_ALLOCATION/config', 'a\\.git\\config', '../up', 'a/../../up', '/etc/passwd', 'state/locks/x'],
])('no patch may touch %j', async (path) => {
  const bench = await createPatchBench();
  const isForbidden = forbiddenPathTest(bench.repo, join(bench.repo, 'state'));
  expect([path, '.gitignore', '.github/x', 'statement'].map(toBytePath).map(isForbidden)).toEqual([
    true,
    false,
    false,
    false,
  ]);
});

describe('modes, links and folders', () => {
  test.skipIf(lacks('modes'))(
    'modes are kept, and only an executable bit that the agent changed is changed',
    async () => {
      const bench = await createPatchBench();
      const modes = {
        private: 0o600,
        readonly: 0o444,
        script: 0o640,
        'was-script': 0o750,
        'users-script': 0o644,
        shared: 0o666,
      };
      for (const [name, mode] of Object.entries(modes)) chmodSync(bench.write(name, `${name}\n`), mode);
      const runId = await bench.makePatch((folder) => {
        writeFileSync(join(folder, 'new-key'), 'new', { mode: 0o600 });
        for (const name of Object.keys(modes)) {
          rmSync(join(folder, name));
          writeFileSync(join(folder, name), 'new', { mode: name === 'script' ? 0o755 : 0o644 });
        }
      });
      chmodSync(join(bench.repo, 'users-script'), 0o700);
      const before = filesIn(bench.repo);
      await bench.apply(runId);
      expect(filesIn(bench.repo)).toMatchObject({
        'new-key': '600 new',
        private: '600 new',
        readonly: '444 new',
        script: '750 new',
        'was-script': '640 new',
        'users-script': '700 new',
        shared: '666 new',
      });
      await bench.apply(runId, 'undo');
      expect(filesIn(bench.repo)).toEqual(before);
    },
  );

  test.skipIf(lacks('symlinks')).each(['apply', 'undo'])('an %s writes through no symlink', async (action) => {
    const bench = await createPatchBench();
    for (const name of ['edited', 'deleted']) bench.write(`sub/dir/${name}`, name);
    const cwd = join(bench.repo, 'sub');
    const runId = await bench.makePatch((folder) => {
      for (const name of ['edited', 'new']) writeFileSync(join(folder, 'dir', name), `agent's ${name}`);
      rmSync(join(folder, 'dir/deleted'));
    }, cwd);
    if (action === 'undo') await bench.apply(runId);

    const elsewhere = join(bench.repo, 'elsewhere');
    for (const path of ['sub/dir/edited', 'sub/dir', 'sub'].map((each) => join(bench.repo, each))) {
      renameSync(path, elsewhere);
      symlinkSync(elsewhere, path);
      const before = filesIn(bench.repo);
      expect((await bench.apply(runId, action)).error?.code, path).toBe('patch_conflict');
      expect(filesIn(bench.repo)).toEqual(before);
      rmSync(path);
      renameSync(elsewhere, path);
    }
    expect((await bench.apply(runId, action)).changedFiles, 'control').toHaveLength(3);
  });

  test('a git directory under another name is not written', async () => {
    const bench = await createPatchBench();
    const runId = await bench.makePatch((folder) => bench.write(join(folder, 'meta/hooks/pre-commit'), 'x'));
    bench.git('init', '-q', '--separate-git-dir', join(bench.repo, 'meta'));
    expect((await bench.apply(runId)).error.message).toContain('meta/hooks/pre-commit (may not be written)');
    expect(existsSync(join(bench.repo, 'meta/hooks/pre-commit'))).toBe(false);
  });

  test.skipIf(lacks('shell'))('no merge driver runs', async () => {
    const bench = await createPatchBench();
    const mark = join(bench.outside, 'ran');
    bench.write('.gitattributes', '* merge=trap\n');
    bench.write('file', numbered(30));
    bench.git('add', '.');
    bench.git('commit', '-qm', 'Add a file');
    bench.git('config', 'merge.trap.driver', `touch ${shellPath(mark)}`);
    const runId = await bench.makePatch((folder) => appendFileSync(join(folder, 'file'), 'agent\n'));
    const { stdout: patch } = await bench.cli(['show', runId, '--part', 'diff']);
    bench.write('file', `user\n${numbered(30)}`);
    bench.git('add', '.');
    expect((await bench.apply(runId)).mergedFiles).toEqual(['file']);
    await bench.apply(runId, 'undo');
    expect(existsSync(mark)).toBe(false);

    bench.git('add', '.');
    execFileSync('git', ['apply', '--3way'], { cwd: bench.repo, env: bench.env, input: `${patch}\n`, stdio: 'pipe' });
    expect(existsSync(mark), 'control').toBe(true);
  });

  test('a folder becomes a file only if it holds nothing else of the user', async () => {
    const bench = await createPatchBench();
    bench.write('thing/old', 'old');
    const runId = await bench.makePatch((folder) => {
      rmSync(join(folder, 'thing'), { recursive: true });
      writeFileSync(join(folder, 'thing'), 'now a file');
    });
    bench.write('thing/deep/mine', 'mine');
    expect((await bench.apply(runId)).error.message).toContain('thing (thing/deep/mine is in the way)');
    rmSync(join(bench.repo, 'thing/deep/mine'));
    await bench.apply(runId);
    expect(bench.read('thing')).toBe('now a file');
  });
});

test.skipIf(lacks('byteNames'))('a name that is not UTF-8 arrives as it is', async () => {
  const bench = await createPatchBench();
  const nameIn = (folder) => Buffer.from(`${folder}/caf\xe9`, 'latin1');
  const runId = await bench.makePatch((folder) => writeFileSync(nameIn(folder), 'x'));
  await bench.apply(runId);
  expect(readFileSync(nameIn(bench.repo), 'utf8')).toBe('x');
  await bench.apply(runId, 'undo');
  expect(existsSync(nameIn(bench.repo))).toBe(false);
});
