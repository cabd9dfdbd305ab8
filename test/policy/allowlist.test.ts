import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join, sep, win32 } from 'node:path';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { isInside } from '../../src/common/paths.js';
import { authorizeDirectory } from '../../src/policy/allowlist.js';
import { createHub } from '../../src/hub/hub.js';

const base = realpathSync.native(mkdtempSync(join(tmpdir(), 'allowlist-')));
const root = join(base, 'my app');
for (const folder of ['my app/sub', 'my app/..dots', 'my app-secret', 'outside/sub']) {
  mkdirSync(join(base, folder), { recursive: true });
}
symlinkSync(join(base, 'outside'), join(root, 'out'), 'junction');
symlinkSync(root, join(base, 'outside', 'in'), 'junction');
writeFileSync(join(root, 'file'), '');
afterAll(() => rmSync(base, { recursive: true }));

const rootsOf = (typed) => createHub({ AGENT_ALLOWED_ROOTS: typed }).settings.allowedRoots;
function outcome(roots, cwd) {
  try {
    return authorizeDirectory(roots, cwd);
  } catch (error) {
    return error.code;
  }
}

test.each([
  root,
  `${root}${sep}`,
  ` ${root} , `,
  `"${root}"`,
  `'${root}',"/missing"`,
  `/missing,${root}\r\n`,
  join(base, 'outside/in'),
])('takes the setting %j', (typed) => expect(outcome(rootsOf(typed), join(root, 'sub'))).toBe(join(root, 'sub')));

test('takes ~ in the setting', () => {
  expect(outcome(rootsOf('~/'), homedir())).toBe(realpathSync.native(homedir()));
});

test.each([
  [join(root, '..dots'), join(root, '..dots')],
  [join(base, 'my app-secret'), 'cwd_outside_allowed'],
  [join(root, 'out'), 'cwd_outside_allowed'],
  [base, 'cwd_outside_allowed'],
  [join(root, 'file'), 'cwd_not_found'],
  [`${root}\0`, 'invalid_cwd'],
])('answers %j with %j', (cwd, expected) => expect(outcome([root], cwd)).toBe(expected));

test('a relative root allows nothing', () => expect(outcome(['.'], process.cwd())).toBe('cwd_outside_allowed'));

test('Windows paths compare without case, and by drive', () => {
  expect(isInside('C:\\Code\\App', 'c:\\code\\app\\src', win32)).toBe(true);
  expect(isInside('C:\\Code\\App', 'C:\\Code\\Apple', win32)).toBe(false);
  expect(isInside('C:\\Code', 'D:\\Code', win32)).toBe(false);
});

test('no path outside a root passes', () => {
  const inside = [root, join(root, 'sub'), join(root, '..dots')];
  const refusals = ['cwd_not_found', 'cwd_outside_allowed'];
  const segment = fc.constantFrom('..', '.', '', 'sub', 'out', 'in', 'outside', 'my app', 'my app-secret', '..dots');
  const seen = new Set();
  const property = fc.property(fc.array(segment, { maxLength: 5 }), (segments) => {
    const result = outcome([root], [root, ...segments].join(sep));
    seen.add(result);
    expect([...inside, ...refusals]).toContain(result);
  });
  fc.assert(property, { seed: 4, numRuns: 2000 });
  expect(seen.size).toBe(inside.length + refusals.length);
});
