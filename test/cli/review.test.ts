import { execa } from 'execa';
import { describe, expect, it } from 'vitest';
import { entryPath } from '../../src/package.js';
import { ANSWERS, dirtyShop } from '../review/shop.js';
import { lacks } from '../support/capabilities.js';
import { shellPath } from '../support/shell.js';
import { createWorkbench } from '../support/workbench.js';

const [high] = ANSWERS.codex.findings;

describe('local-agent-hub review', () => {
  it('prints Markdown in which model text stays text, and exits by --fail-on', async () => {
    const bench = await createWorkbench();
    dirtyShop(bench);
    const detail = 'Keep `<b>` in code.\n# Heading\n<img src=x> ![a](b) \u001b[2J';
    bench.model.play([{ text: JSON.stringify({ ...ANSWERS.codex, findings: [{ ...high, detail }] }) }]);
    const review = (...args: string[]) =>
      bench.cli(['review', '--agents', 'Codex,', ...args], { env: { AGENT_ALLOWED_ROOTS: undefined } });

    const { stdout, exitCode } = await review('--fail-on', 'HIGH');
    expect(exitCode).toBe(3);
    expect(stdout).toContain(
      '### 1. high: Off-by-one in the loop bound\n\n`src/cart.js:5` · citation verified · found by codex',
    );
    expect(stdout).toContain('> **codex**: Keep `<b>` in code.\n> # Heading\n> \\<img src=x> \\![a]\\(b)');
    expect(stdout).toContain('- `.env` (may hold secrets)');
    expect(stdout).not.toContain('\u001b');

    const lenient = await review('--fail-on', 'critical', '--json', 'src/cart.js');
    expect(lenient.exitCode).toBe(0);
    expect(JSON.parse(lenient.stdout)).toMatchObject({ change: { files: 1 }, findings: [{ detail }] });

    const { stdout: runId } = await review('--background');
    expect((await bench.cli(['show', runId, '--follow'])).stdout).toContain('### 1. high: Off-by-one');
  });

  it('never exits 0 when the review could not run', async () => {
    const bench = await createWorkbench();
    const outcome = async (args: string[], options = {}) => {
      const { exitCode, stdout } = await bench.cli(['review', '--json', ...args], options);
      return [exitCode, JSON.parse(stdout).error.code];
    };
    expect(await outcome([])).toEqual([1, 'nothing_to_review']);
    expect(await outcome([], { cwd: bench.outside })).toEqual([1, 'not_a_git_repo']);
    dirtyShop(bench);
    for (const args of [
      ['--fail-on', 'severe'],
      ['--fail-on', ''],
      ['--scope', 'everything'],
      ['--fail-on', 'low', '--background'],
      ['--timeout', 'soon'],
    ]) {
      expect(await outcome(args)).toEqual([2, 'invalid_argument']);
    }
    expect(await outcome([], { env: { PATH: bench.systemPath } })).toEqual([1, 'codex_not_found']);
    bench.model.play([{ text: 'Looks good to me.' }]);
    expect(await outcome(['--agents', 'codex'])).toEqual([1, 'invalid_response']);
  });

  it.skipIf(lacks('shell'))('stops `git commit -a` from a pre-commit hook', async () => {
    const bench = await createWorkbench();
    dirtyShop(bench);
    const command = `${shellPath(process.execPath)} ${shellPath(entryPath('index'))} review --scope staged --agents codex --fail-on high`;
    bench.write('.git/hooks/pre-commit', `#!/bin/sh\nexec ${command}\n`, 0o755);
    const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid'];
    const commit = () =>
      execa('git', [...identity, 'commit', '-am', 'Add coupons'], {
        cwd: bench.repo,
        env: bench.env,
        extendEnv: false,
        reject: false,
      });

    bench.model.play([{ text: JSON.stringify({ ...ANSWERS.codex, findings: [high] }) }]);
    expect(await commit()).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('citation verified') });
    bench.model.play([{ text: JSON.stringify({ verdict: 'approve', summary: 'Fine.', findings: [] }) }]);
    expect((await commit()).exitCode).toBe(0);
  });
});
