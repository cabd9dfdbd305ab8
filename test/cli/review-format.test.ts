import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { runFolder } from '../../src/records/store.js';
import { commitAll } from '../review/inspect.js';
import { sarifErrors } from '../review/sarif-schema.js';
import { ANSWERS, dirtyShop } from '../review/shop.js';
import { createWorkbench } from '../support/workbench.js';

describe('--format', () => {
  it('reviews a pull request that is not checked out, and prints it again in another format', async () => {
    const bench = await createWorkbench();
    const origin = join(bench.outside, 'origin.git');
    dirtyShop(bench);
    bench.git('init', '--quiet', '--bare', origin);
    bench.git('remote', 'add', 'origin', origin);
    commitAll(bench);
    const head = bench.git('rev-parse', 'HEAD').trim();
    bench.git('push', '--quiet', 'origin', 'HEAD~1:refs/heads/main', 'HEAD:refs/pull/7/head');
    bench.git('reset', '--quiet', '--hard', 'HEAD~1');
    bench.git('fetch', '--quiet', 'origin', 'main', '+pull/7/head:refs/pull/7');

    const findings = ANSWERS.codex.findings.map((each) => ({ ...each, file: each.file.replace('src/', '') }));
    bench.model.play([{ text: JSON.stringify({ ...ANSWERS.codex, findings }) }]);
    const range = ['--scope', 'range', '--ref', 'origin/main...refs/pull/7', '--verify', 'none', '--agents', 'codex'];
    const posted = await bench.cli(['review', ...range, '--fail-on', 'high', '--format', 'github'], {
      cwd: join(bench.repo, 'src'),
    });
    expect(posted.exitCode, posted.stderr).toBe(3);
    const review = JSON.parse(posted.stdout);
    expect(review).toMatchObject({
      commit_id: head,
      event: 'COMMENT',
      comments: [
        { path: 'src/coupons.js', line: 4, side: 'RIGHT' },
        { path: 'src/cart.js', line: 5, side: 'RIGHT' },
      ],
    });

    // Earlier releases stored no layout.
    const runId = /show ([^`]+)`/.exec(review.body)?.[1] ?? '';
    rmSync(join(runFolder(bench.stateDir, runId), 'layout.json'));
    const shown = async (format: string) => JSON.parse((await bench.cli(['show', runId, '--format', format])).stdout);
    expect(await shown('github')).toMatchObject({ comments: [], body: expect.stringContaining('`src/cart.js:5`') });
    const sarif = await shown('sarif');
    expect(sarifErrors(sarif)).toEqual([]);
    expect(sarif.runs[0].invocations[0].executionSuccessful).toBe(true);
    expect(sarif.runs[0].results[1].locations[0].physicalLocation).toEqual({
      artifactLocation: { uri: 'src/cart.js' },
      region: { startLine: 5, startColumn: 1, endLine: 5, endColumn: 44 },
    });
    const memberRun = await bench.cli(['show', (await shown('json')).reviewers[0].runId, '--format', 'sarif']);
    expect(memberRun).toMatchObject({ exitCode: 2, stdout: '', stderr: expect.stringContaining('is for reviews') });
  });

  it('never makes a review that failed look clean, and refuses what cannot be printed', async () => {
    const bench = await createWorkbench();
    const empty = await bench.cli(['review', '--format', 'sarif']);
    expect(empty).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('nothing_to_review') });
    expect(sarifErrors(JSON.parse(empty.stdout))).toEqual([]);
    expect(JSON.parse(empty.stdout).runs[0].invocations[0].executionSuccessful).toBe(false);

    dirtyShop(bench);
    const failed = await bench.cli(['review', '--format', 'github'], { env: { PATH: bench.systemPath } });
    expect(failed.exitCode).toBe(1);
    expect(JSON.parse(failed.stdout).body).toContain('This review failed');
    expect(JSON.parse(failed.stdout).body).not.toContain('0 findings');

    expect(await bench.cli(['review', '--format', 'sarif', '--background'])).toMatchObject({ exitCode: 2, stdout: '' });
    for (const args of [
      ['--format', 'sarif', '--json'],
      ['--format', 'json', '--unknown'],
    ])
      expect(JSON.parse((await bench.cli(['review', ...args])).stdout).error.code).toBe('invalid_argument');
  });
});
