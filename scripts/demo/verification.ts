import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { z } from 'zod';
import { readJson } from '../../src/common/files.js';
import { PACKAGE_ROOT } from '../../src/package.js';
import type { Manifest } from './manifest.js';

export interface Verification {
  /** Of the tests that ran. */
  totals: Manifest['verification'];
  skipped: number;
}

const reportSchema = z.object({
  numPassedTests: z.int(),
  numFailedTests: z.int(),
  numTotalTests: z.int(),
  testResults: z.array(z.object({ status: z.string() })),
});

/** Runs the type check and the whole test suite of a project, and counts the results. */
export async function verify(project: string, output: 'inherit' | 'ignore' = 'inherit'): Promise<Verification> {
  const run = execa({ cwd: project, preferLocal: true, localDir: PACKAGE_ROOT, reject: false, stdio: output });
  const folder = mkdtempSync(join(tmpdir(), 'hub-verify-'));
  const reportFile = join(folder, 'report.json');
  try {
    const types = await run('tsc', ['--noEmit']);
    const tests = await run('vitest', ['run', '--reporter=dot', '--reporter=json', `--outputFile=${reportFile}`]);
    const report = reportSchema.safeParse(readJson(reportFile)).data;
    if (!report) throw new Error('The test run wrote no report.');

    const { numPassedTests, numFailedTests, numTotalTests, testResults } = report;
    const testFilesPassed = testResults.filter(({ status }) => status === 'passed').length;
    // An unhandled error fails the run and no test, so the totals would hide it.
    if (tests.failed && testFilesPassed === testResults.length) throw new Error('The test run failed outside a test.');
    const testsTotal = numPassedTests + numFailedTests;
    return {
      totals: {
        testFilesPassed,
        testFilesTotal: testResults.length,
        testsPassed: numPassedTests,
        testsTotal,
        typecheck: types.failed ? 'failed' : 'passed',
      },
      skipped: numTotalTests - testsTotal,
    };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** The commit that a recording describes. Uncommitted work would make that untrue. */
export async function cleanRevision(project: string): Promise<string> {
  const git = execa({ cwd: project });
  const { stdout: changes } = await git('git', ['status', '--porcelain', '--', '.', ':(exclude)public-demo']);
  if (changes) throw new Error(`Commit these changes first, since the recording names its commit:\n${changes}`);
  return (await git('git', ['rev-parse', 'HEAD'])).stdout;
}
