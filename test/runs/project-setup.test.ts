import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { listDirectory } from '../../src/common/files.js';
import { lacks } from '../support/capabilities.js';
import { shortened } from '../support/durations.js';
import { createFakeBench, eventually, WRITE } from '../support/fake.js';

const ISOLATED = { ...WRITE, isolation: 'worktree' };
const doing = (shell) => [{ shell }, { answer: 'Done.' }];

async function createSetupBench(setup, env = {}) {
  const bench = await createFakeBench({ AGENT_SANDBOX: 'auto', ...env });
  bench.write('.agent-hub.toml', `setup = ${JSON.stringify(setup.replaceAll('OUTSIDE', bench.outside))}\n`);
  bench.write('.gitignore', '*.log\n');
  return bench;
}

describe.skipIf(lacks('bubblewrap'))("the project's setup", () => {
  test('runs confined in a fresh worktree, once, and stays out of the patch', async () => {
    const bench = await createSetupBench(
      'mkdir -p gen logs node_modules/x; echo ran >> gen/made; touch logs/a.log node_modules/x/y.js; echo lock >> a.txt; touch OUTSIDE/escaped; true',
    );
    const first = await bench.run(doing('cp gen/made gen/own; touch logs/own node_modules/x/cache'), ISOLATED);
    expect(first).toMatchObject({ ok: true, changedFiles: ['gen/own', 'logs/own'] });
    expect(first.warnings).toEqual([expect.stringMatching(/put back: a\.txt\.$/)]);
    expect(readdirSync(bench.outside)).toEqual([]);

    await bench.run(doing('cp gen/made gen/own'), { ...WRITE, session_id: first.sessionId });
    expect(readFileSync(join(first.worktree, 'gen/own'), 'utf8')).toBe('ran\n');
  });

  test.each([
    ['echo broken; exit 3', {}, 'failed with exit code 3: broken'],
    ['sleep 600', shortened({ setup: 200 }), 'did not finish within 0.2 s'],
    ['true', { AGENT_SANDBOX: 'off' }, 'did not run'],
  ])('that ends badly is a warning: %s', async (setup, env, words) => {
    const bench = await createSetupBench(setup, env);
    const result = await bench.run(doing('touch new'), ISOLATED);
    expect(result).toMatchObject({ ok: true, changedFiles: ['new'], warnings: [expect.stringContaining(words)] });
  });

  test('ends with a cancel, and leaves no worktree', async () => {
    const bench = await createSetupBench('touch started; sleep 600');
    const { runId } = await bench.run(doing('true'), { ...ISOLATED, background: true });
    const worktrees = join(bench.stateDir, 'worktrees');
    const hasStarted = (id) => existsSync(join(worktrees, id, `hub-${id}`, 'started'));
    await eventually(() => listDirectory(worktrees).some(hasStarted)).toBe(true);
    expect(await bench.hub.call('agent_cancel', { run_id: runId })).toMatchObject({ status: 'cancelled' });
    expect(listDirectory(worktrees)).toEqual([]);
    await eventually(() => bench.leftovers(bench.hub.pid)).toEqual([]);
  });
});
