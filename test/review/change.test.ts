import { appendFileSync, chmodSync, existsSync, readdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, it } from 'vitest';
import { lacks } from '../support/capabilities.js';
import { createWorkbench } from '../support/workbench.js';
import { commitAll, inspect } from './inspect.js';

const failure = (code: string, message = '') => ({ code, message: expect.stringContaining(message) });

describe('the change under review', () => {
  it.skipIf(lacks('permissionChecks'))('skips and names what cannot be read', async () => {
    const bench = await createWorkbench();
    for (const path of ['a.txt', 'closed/inner.js', 'new.js', 'open.js']) bench.write(path, 'changed\n');
    const closed = ['a.txt', 'closed', 'new.js'];
    const setMode = (mode) => closed.forEach((path) => chmodSync(join(bench.repo, path), mode));
    setMode(0);
    const seen = await inspect(bench).finally(() => setMode(0o700));
    expect(seen).toMatchObject({ names: ['open.js'], unreadable: closed });
  });

  it('tells the four scopes apart, also on a detached HEAD', async () => {
    const bench = await createWorkbench();
    bench.git('branch', '-M', 'main');
    bench.git('checkout', '-qb', 'topic');
    for (const name of ['first.js', 'second.js']) {
      bench.write(name, `${name}\n`);
      commitAll(bench);
    }
    bench.git('checkout', '-q', 'main');
    bench.write('later-on-main.js', 'x\n');
    commitAll(bench);
    bench.git('checkout', '-q', '--detach', 'topic');
    bench.write('staged.js', 'as staged\n');
    bench.git('add', '.');
    bench.write('staged.js', 'edited since\n');
    bench.write('new/untracked.js', 'u\n');
    bench.write('.git/info/exclude', '*.tmp\n');
    bench.write('ignored.tmp', 'i\n');
    rmSync(join(bench.repo, 'a.txt'));
    const before = bench.treeHash(bench.repo);

    const uncommitted = await inspect(bench);
    expect(uncommitted.names).toEqual(['a.txt', 'new/untracked.js', 'staged.js']);
    expect(uncommitted.diff).toContain('+edited since');
    const staged = await inspect(bench, { scope: 'staged' }, [
      ['staged.js', 1, 'as staged'],
      ['staged.js', 1, 'edited since'],
    ]);
    expect(staged.names).toEqual(['staged.js']);
    expect(staged.places).toEqual(['verified staged.js:1', 'not_found staged.js:1']);
    expect((await inspect(bench, { scope: 'branch' })).names).toEqual(['first.js', 'second.js']);
    expect((await inspect(bench, { scope: 'branch', ref: ' HEAD~1 ' })).names).toEqual(['second.js']);
    expect((await inspect(bench, { scope: 'commit' })).names).toEqual(['second.js']);
    expect((await inspect(bench, { scope: 'commit', ref: 'HEAD~2' })).names).toEqual(['a.txt']);
    for (const path of ['new', './new/', ' new/untracked.js', join(bench.repo, 'new')]) {
      expect((await inspect(bench, { paths: [path] })).names).toEqual(['new/untracked.js']);
    }
    expect((await inspect(bench, { paths: ['.'] })).names).toEqual(uncommitted.names);
    expect(bench.treeHash(bench.repo)).toEqual(before);
  });

  it('refuses what it cannot review, and lets no ref or path act as an option', async () => {
    const bench = await createWorkbench();
    for (const scope of ['uncommitted', 'staged', 'branch'] as const) {
      await expect(inspect(bench, { scope })).rejects.toMatchObject(failure('nothing_to_review'));
    }
    await expect(inspect(bench, { cwd: bench.outside })).rejects.toMatchObject(failure('not_a_git_repo'));
    bench.write('a.txt', 'beta\n');
    const option = `--output=${join(bench.outside, 'written')}`;
    for (const ref of [option, '--all', 'nope', 'HEAD..HEAD', '^HEAD', 'HEAD:a.txt', 'HEAD\0']) {
      for (const scope of ['branch', 'commit'] as const) {
        await expect(inspect(bench, { scope, ref })).rejects.toMatchObject(
          failure('invalid_argument', 'not name a commit'),
        );
      }
    }
    await expect(inspect(bench, { ref: 'HEAD' })).rejects.toMatchObject(failure('invalid_argument', 'takes no ref'));
    await expect(inspect(bench, { paths: ['../outside'] })).rejects.toMatchObject(failure('invalid_argument'));
    await expect(inspect(bench, { paths: [option, ':(glob)*', '*'] })).rejects.toMatchObject(
      failure('nothing_to_review'),
    );
    expect(readdirSync(bench.outside)).toEqual([]);
    // The control: given to git as it stands, that ref writes a file.
    bench.git('diff', option);
    expect(readdirSync(bench.outside)).toEqual(['written']);
  });

  it('works before the first commit', async () => {
    const bench = await createWorkbench();
    rmSync(join(bench.repo, '.git'), { recursive: true });
    bench.git('init', '-q');
    expect((await inspect(bench)).diff).toContain('+alpha');
    await expect(inspect(bench, { scope: 'commit' })).rejects.toMatchObject(failure('nothing_to_review', 'no commit'));
    bench.git('add', '.');
    expect((await inspect(bench, { scope: 'staged' })).names).toEqual(['a.txt']);
  });

  it('works during a merge with conflicts, and says when a clone is too shallow', async () => {
    const bench = await createWorkbench();
    bench.git('checkout', '-qb', 'theirs');
    bench.write('a.txt', 'theirs\n');
    bench.write('clean.js', 'merged\n');
    commitAll(bench);
    bench.git('checkout', '-qb', 'ours', 'HEAD~1');
    bench.write('a.txt', 'ours\n');
    commitAll(bench);
    expect(() => bench.git('merge', 'theirs')).toThrow();
    expect((await inspect(bench)).diff).toContain('+<<<<<<<');
    expect((await inspect(bench, { scope: 'staged' })).names).toEqual(['clean.js']);

    bench.git('clone', '-q', '--depth=1', pathToFileURL(bench.repo).href, bench.outside);
    await expect(inspect(bench, { cwd: bench.outside, scope: 'commit' })).rejects.toMatchObject(
      failure('git_failed', 'not in this clone'),
    );
  });

  it('shows and reads nothing above a subdirectory', async () => {
    const bench = await createWorkbench();
    bench.write('private/plan.js', 'const plan = "old-outside-text";\n');
    bench.write('my app/keep.js', 'const keep = true;\n');
    commitAll(bench);
    bench.write('private/plan.js', 'const plan = "new-outside-text";\n');
    bench.write('my app-two/near.js', 'near-outside-text\n');
    bench.write('my app/b.js', 'const inside = 1;\n');
    const cwd = join(bench.repo, 'my app');
    const cites = [
      '../private/plan.js',
      'private/plan.js',
      join(bench.repo, 'private/plan.js'),
      'b.js/../../private/plan.js',
    ];

    for (const scope of ['uncommitted', 'commit'] as const) {
      const { names, diff, checked } = await inspect(bench, { cwd, scope }, [
        ['my app/b.js', 1, 'const inside = 1;'],
        ...cites.map((file): [string, number, string] => [file, 1, 'const plan']),
      ]);
      expect(names).toEqual(['b.js']);
      expect(checked.map(({ citation }) => citation)).toEqual(['verified', ...cites.map(() => 'not_found')]);
      expect(diff + JSON.stringify(checked)).not.toContain('outside-text');
      if (scope === 'uncommitted') commitAll(bench);
    }
    // The control: from the root, the same citation is read.
    const whole = await inspect(bench, { scope: 'commit' }, [['private/plan.js', 1, 'const plan']]);
    expect(JSON.stringify(whole.checked)).toContain('new-outside-text');
  });

  it('shows a moved submodule, and reviews inside a submodule or a linked worktree', async () => {
    const bench = await createWorkbench();
    bench.git('clone', '-q', '.', bench.outside);
    bench.git('-c', 'protocol.file.allow=always', 'submodule', '-q', 'add', bench.outside, 'lib');
    commitAll(bench);
    bench.write('lib/a.txt', 'changed\n');
    expect((await inspect(bench, { cwd: join(bench.repo, 'lib') })).diff).toContain('+changed');
    bench.git('-C', 'lib', 'commit', '-qam', 'Move');
    const { diff, places } = await inspect(bench, {}, [['lib', 1, 'Subproject commit']]);
    expect(diff).toMatch(/^-Subproject commit \w{40}\n\+Subproject commit \w{40}$/m);
    expect(places).toEqual(['verified lib:null']);

    const linked = join(bench.root, 'linked');
    bench.git('worktree', 'add', '-q', '--detach', linked);
    bench.write(join(linked, 'w.js'), 'w\n');
    expect((await inspect(bench, { cwd: linked })).names).toEqual(['w.js']);
  });

  it('does not show the history of another repository that a .git file names', async () => {
    const bench = await createWorkbench();
    bench.write(join(bench.outside, '.git'), `gitdir: ${join(bench.repo, '.git')}\n`);
    await expect(inspect(bench, { cwd: bench.outside, scope: 'commit' })).rejects.toMatchObject(
      failure('cwd_outside_allowed'),
    );
    expect(bench.git('-C', bench.outside, 'show')).toContain('+alpha');
  });

  it.skipIf(lacks('scripts'))(
    "runs nothing that the repository's config names, and lets no attribute hide a file",
    async () => {
      const bench = await createWorkbench();
      bench.write('.gitattributes', '*.txt filter=own diff=own\n*.js -diff\n*.md filter=undefined\n');
      commitAll(bench);
      const program = (name: string) =>
        bench.write(`.git/${name}.sh`, `#!/bin/sh\ntouch ${bench.outside}/${name}\n`, 0o755);
      bench.write('.git/hooks/post-index-change', `#!/bin/sh\ntouch ${bench.outside}/hook\n`, 0o755);
      appendFileSync(
        join(bench.repo, '.git/config'),
        `[core]\nfsmonitor=${program('monitor')}\n[filter "own"]\nclean=${program('clean')}\n` +
          `[diff]\nexternal=${program('external')}\n[diff "own"]\ntextconv=${program('textconv')}\n`,
      );
      bench.write('a.txt', 'beta\n');
      bench.write('hidden.js', 'shown anyway\n');
      bench.write('b.md', 'no driver has this name\n');
      const { diff, leftOut } = await inspect(bench, {}, [['a.txt', 1, 'beta']]);
      expect(diff).toMatch(/\+shown anyway[^]*\+no driver has this name/);
      expect(leftOut).toEqual([{ file: 'a.txt', reason: 'filtered' }]);
      await inspect(bench, { scope: 'commit' });
      expect(readdirSync(bench.outside)).toEqual([]);

      bench.git('diff');
      bench.git('diff', '--no-ext-diff');
      bench.git('add', '.');
      for (const name of ['monitor', 'clean', 'external', 'textconv'])
        expect(existsSync(join(bench.outside, name))).toBe(true);
    },
  );

  it.skipIf(lacks('anyNames', 'modes', 'symlinks'))(
    'gives a diff that git itself can apply, whatever the names and kinds',
    async () => {
      const bench = await createWorkbench();
      const lines = Array.from({ length: 20 }, (_, index) => `line ${index}\n`).join('');
      bench.write('old.js', lines);
      bench.write('tool.sh', 'run\n');
      commitAll(bench);
      renameSync(join(bench.repo, 'old.js'), join(bench.repo, 'new.js'));
      bench.write('new.js', `${lines}no newline`);
      chmodSync(join(bench.repo, 'tool.sh'), 0o755);
      rmSync(join(bench.repo, 'a.txt'));
      for (const name of ['café menu.js', '-rf', 'two\nlines.js', '[id].js'])
        bench.write(name, `diff --git a/0 b/0\n@@ ${name}\n`);
      bench.write('empty.js', '');
      symlinkSync('new.js', join(bench.repo, 'link'));
      const { diff } = await inspect(bench);
      expect(diff).toContain('rename from old.js\nrename to new.js');
      expect(diff).toContain('+++ b/café menu.js');

      bench.git('clone', '-q', '.', bench.outside);
      bench.git('-C', bench.outside, 'apply', '--index', bench.write(join(bench.root, 'change.patch'), diff));
      bench.git('add', '--all');
      expect(bench.git('-C', bench.outside, 'write-tree')).toBe(bench.git('write-tree'));
    },
  );
});
