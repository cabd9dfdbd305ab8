import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { repositoryRoots } from '../../src/cli/repository-roots.js';
import { lacks } from '../support/capabilities.js';
import { createWorkbench } from '../support/workbench.js';

const env = { AGENT_ALLOWED_ROOTS: undefined };

test.skipIf(lacks('confinedCodex'))(
  'from a subfolder Codex reads its whole repository, unless that is the home folder',
  async () => {
    const bench = await createWorkbench();
    const attempt = async (cwd: string, shell: string, ...flags: string[]) => {
      bench.model.play((turn) => (turn.toolResults.length > 0 ? { text: turn.toolResults.join() } : { shell }));
      return (await bench.cli(['run', 'codex', 'Look.', ...flags], { cwd, env })).stdout;
    };
    const lib = dirname(bench.write('lib/b.txt', ''));
    const answer = await attempt(
      lib,
      'git log --format=%s; cat ../a.txt; touch ../above.txt; touch below.txt',
      '--write',
    );
    expect(answer).toMatch(/Add a\.txt\s+alpha/);
    expect([existsSync(join(bench.repo, 'above.txt')), existsSync(join(lib, 'below.txt'))]).toEqual([false, true]);

    bench.git('init', '--quiet', bench.home);
    bench.write(join(bench.home, 'a.txt'), 'private\n');
    const notes = dirname(bench.write(join(bench.home, 'notes/b.txt'), 'open\n'));
    const inHome = await attempt(notes, 'cat b.txt ../a.txt');
    expect([inHome.includes('open'), /^private/m.test(inHome)]).toEqual([true, false]);
  },
);

test('a git directory outside the tree is readable only if it points back', async () => {
  const { git, outside, write } = await createWorkbench();
  const [tree, gitDir] = [join(outside, 'tree'), join(outside, 'store')];
  git('init', '--quiet', '--bare', gitDir);
  write(join(tree, '.git'), 'gitdir: ../store\n');
  expect(repositoryRoots(tree)).toEqual([tree]);
  git('config', '--file', join(gitDir, 'config'), 'core.worktree', '../tree');
  expect(repositoryRoots(tree)).toEqual([tree, gitDir]);
});
