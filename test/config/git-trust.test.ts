import { execa } from 'execa';
import { expect, test } from 'vitest';
import { inertGitEnvironment } from '../../src/git/run-git.js';
import { createWorkbench } from '../support/workbench.js';

test('safe.directory given in variables reaches git, and no other setting does', async () => {
  const bench = await createWorkbench();
  const git = (given, ...args: string[]) =>
    execa('git', args, {
      cwd: bench.repo,
      env: { ...bench.env, ...inertGitEnvironment(given), GIT_TEST_ASSUME_DIFFERENT_OWNER: '1' },
      extendEnv: false,
      reject: false,
    });
  const counted = {
    GIT_CONFIG_COUNT: '2',
    GIT_CONFIG_KEY_0: 'core.pager',
    GIT_CONFIG_VALUE_0: 'other',
    GIT_CONFIG_KEY_1: 'Safe.Directory',
    GIT_CONFIG_VALUE_1: '*',
  };
  expect((await git({ GIT_CONFIG_NOSYSTEM: '1' }, 'status')).stderr).toContain('dubious ownership');
  expect((await git(counted, 'status')).exitCode).toBe(0);
  expect((await git(counted, 'config', 'core.pager')).stdout).toBe('');

  const handedDown = {
    GIT_CONFIG_PARAMETERS: String.raw`'core.pager'='x' 'safe.directory'='/it'\''s' 'safe.directory=/b'`,
  };
  expect((await git(handedDown, 'config', '--get-all', 'safe.directory')).stdout).toMatch(/\/it's\n\/b$/);
});
