import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { PACKAGE_ROOT } from '../../src/package.js';
import { createWorkbench } from '../support/workbench.js';
import { startListener } from './listener.js';

const APPLICABLE = [
  'server-initialize',
  'ping',
  'tools-list',
  'server-sse-multiple-streams',
  'dns-rebinding-protection',
];
const SUITE = join(PACKAGE_ROOT, 'node_modules/@modelcontextprotocol/conformance/dist/index.js');

test('the conformance scenarios that apply pass, and the docs account for every scenario', async () => {
  const bench = await createWorkbench();
  const conformance = (...args: string[]) =>
    execa(process.execPath, [SUITE, ...args], { cwd: bench.tmp, reject: false });
  // The suite cannot send a token.
  const { url } = await startListener(bench, {
    ADVISOR_HTTP_TOKEN: undefined,
    ADVISOR_HTTP_ALLOW_UNAUTHENTICATED_LOOPBACK: 'true',
  });
  for (const scenario of APPLICABLE) {
    const { exitCode, stdout } = await conformance('server', '--url', url.href, '--scenario', scenario);
    expect(stdout, scenario).toMatch(/Passed: ([1-9]\d*)\/\1, 0 failed, 0 warnings/);
    expect(exitCode).toBe(0);
  }

  const docs = readFileSync(join(PACKAGE_ROOT, 'docs/http.md'), 'utf8');
  const scenarios = (await conformance('list', '--server')).stdout.match(/(?<=^ {2}- )\S+/gm) ?? [];
  expect(scenarios).toEqual(expect.arrayContaining(APPLICABLE));
  expect(scenarios.filter((scenario) => !docs.includes(`\`${scenario}\``))).toEqual([]);
});
