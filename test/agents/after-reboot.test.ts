import { execa } from 'execa';
import { expect, test } from 'vitest';
import { entryPath, PACKAGE_ROOT } from '../../src/package.js';
import { lacks } from '../support/capabilities.js';
import { createWorkbench } from '../support/workbench.js';

test.skipIf(lacks('bubblewrap'))("the real Codex runs a command in the hub's sandbox while /tmp is empty", async () => {
  const bench = await createWorkbench();
  bench.model.play([{ shell: 'cat a.txt' }, (turn) => ({ text: turn.toolResults[0] })]);
  const kept = [PACKAGE_ROOT, bench.root, process.execPath].flatMap((path) => ['--bind', path, path]);
  const hub = [process.execPath, entryPath('index'), 'run', 'codex', 'Read'];
  const { stdout } = await execa('bwrap', ['--dev-bind', '/', '/', '--tmpfs', '/tmp', ...kept, ...hub], {
    cwd: bench.repo,
    env: { ...bench.env, AGENT_SANDBOX: 'required' },
    extendEnv: false,
    input: '',
  });
  expect(stdout).toContain('alpha');
});
