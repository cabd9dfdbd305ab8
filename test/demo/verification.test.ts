import { expect, test } from 'vitest';
import { repositoryUrl } from '../../scripts/demo/build-manifest.js';
import { cleanRevision, verify } from '../../scripts/demo/verification.js';
import { createWorkbench } from '../support/workbench.js';

test('the totals come from a real run of the tests and the compiler', async () => {
  const { repo, write } = await createWorkbench();
  write('vitest.config.mjs', 'export default { test: { globals: true, maxWorkers: 1 } };');
  write('tsconfig.json', '{ "files": ["wrong.ts"], "compilerOptions": { "lib": ["es5"] } }');
  write('wrong.ts', 'const count: number = "one";');
  write('good.test.js', 'test("a", () => {}); test("b", () => {}); test.skip("c", () => {});');
  write('bad.test.js', 'test("d", () => expect(1).toBe(2));');

  expect(await verify(repo, 'ignore')).toEqual({
    totals: { testFilesPassed: 1, testFilesTotal: 2, testsPassed: 2, testsTotal: 3, typecheck: 'failed' },
    skipped: 1,
  });

  write('bad.test.js', 'test("d", () => { Promise.reject(new Error("stray")); return new Promise(setImmediate); });');
  await expect(verify(repo, 'ignore')).rejects.toThrow('failed outside a test');
});

test('only the public files may differ from the recorded commit', async () => {
  const { repo, write, git } = await createWorkbench();
  write('public-demo/index.html', '');
  expect(await cleanRevision(repo)).toBe(git('rev-parse', 'HEAD'));
  write('a.txt', 'changed');
  await expect(cleanRevision(repo)).rejects.toThrow('a.txt');
});

test.each([
  [undefined, 'https://example.invalid/local-agent-hub'],
  [{ type: 'git', url: 'git+https://example.com/team/hub.git' }, 'https://example.com/team/hub'],
  ['git@example.com:team/hub.git', 'https://example.com/team/hub'],
  ['github:team/hub', 'https://github.com/team/hub'],
])('the repository %j is published as %s', (repository, url) => {
  expect(repositoryUrl(repository)).toBe(url);
});
