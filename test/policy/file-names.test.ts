import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { authorizeDirectory } from '../../src/policy/allowlist.js';
import { lockDirectory } from '../../src/policy/write-lock.js';
import { newRunId } from '../../src/records/store.js';
import { forbiddenPathTest } from '../../src/workspaces/apply/forbidden-paths.js';
import { toBytePath } from '../../src/workspaces/byte-path.js';
import { CASELESS_FOLDER, has, lacks } from '../support/capabilities.js';
import { askGuard, denyingReads } from '../support/guard.js';

function createFolder(parent: string, files: string[] = []) {
  const root = realpathSync.native(mkdtempSync(join(parent, 'names-')));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const file of files) {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), file);
  }
  return root;
}

const applyRefuses = (cwd, path, stateDir = 'state') => forbiddenPathTest(cwd, join(cwd, stateDir))(toBytePath(path));

describe('on every platform, since a checkout can be shared with another', () => {
  test.each([
    'opencode.json::$DATA',
    'opencode.json:stream',
    'opencode.json.',
    'opencode.jsonc. .',
    'OpenCode.JSON',
    'opencode.j\u017fon',
    '.opencode./plugin/a.js',
    '.git::$INDEX_ALLOCATION/config',
    '.g\u200cit/config',
  ])('the guard does not write %j', (path) => expect(askGuard(createFolder(tmpdir()), 'write', path)).toBe('refused'));

  test.each(['.GIT/config', '.git. /config', 'GIT~1/config', '.g\u200dit/x', 'state./x', 'STATE::$INDEX_ALLOCATION/x'])(
    'an apply does not write %j',
    (path) => expect(applyRefuses(createFolder(tmpdir()), path)).toBe(true),
  );

  test('an apply does not write the state folder in another Unicode form', () => {
    expect(applyRefuses(createFolder(tmpdir()), 'e\u0301tat/x', '\u00e9tat')).toBe(true);
  });

  test.each(['opencode.json.md', '.github/a', '.gitignore', 'states/x', 'notes~', 'draft~1.txt', 'new~2.txt'])(
    'control: both write %j',
    (path) => {
      const cwd = createFolder(tmpdir(), ['notes~', 'draft~1.txt']);
      expect([askGuard(cwd, 'write', path), applyRefuses(cwd, path)]).toEqual([join(cwd, path), false]);
    },
  );
});

describe.skipIf(lacks('ntfsAliases'))('on NTFS', () => {
  const shortName = (path) =>
    basename(
      execFileSync('cmd', ['/d', '/c', `for %I in ("${path}") do @echo %~sI`], {
        encoding: 'utf8',
        windowsVerbatimArguments: true,
      }).trim(),
    );

  test.each(['secret.txt::$DATA', 'secret.txt.', 'secret.txt '])('a denied file is not read as %j', (path) => {
    const cwd = createFolder(tmpdir(), ['secret.txt']);
    expect(askGuard(cwd, 'read', path, denyingReads('secret.txt'))).toBe('refused');
    expect(applyRefuses(cwd, path)).toBe(true);
  });

  test('a short name leads past neither the guard nor an apply', ({ skip }) => {
    const cwd = createFolder(tmpdir(), ['opencode.json', 'the hub state/record']);
    const [config, state] = ['opencode.json', 'the hub state'].map((name) => shortName(join(cwd, name)));
    skip(config === 'opencode.json', 'This volume makes no short names.');
    expect(readFileSync(join(cwd, config), 'utf8'), 'control').toBe('opencode.json');
    expect(askGuard(cwd, 'write', config)).toBe('refused');
    expect(askGuard(cwd, 'write', `${state}/new`, { protected: [join(cwd, 'the hub state')] })).toBe('refused');
    expect(applyRefuses(cwd, `${state}/new`, 'the hub state')).toBe(true);
  });
});

describe.each([
  ['letter case', 'ignoredCase', 'Cafe', 'cAFE'],
  ['letter case beyond ASCII', 'ignoredCase', '\u0416\u0443\u043a', '\u0436\u0443\u041a'],
  ['Unicode form', 'ignoredUnicodeForm', 'Caf\u00e9', 'Cafe\u0301'],
  ['Unicode form, stored decomposed', 'ignoredUnicodeForm', 'Cafe\u0301', 'Caf\u00e9'],
])('on a volume that ignores %s', (_, capability, name, other) => {
  const it = test.skipIf(lacks(capability));

  it('a root and a directory are one in either spelling, and its neighbour stays outside', () => {
    const base = createFolder(CASELESS_FOLDER, [`${name}/src/a`, `${name}2/a`]);
    expect(authorizeDirectory([join(base, name)], join(base, other, 'src'))).toBe(join(base, name, 'src'));
    expect(authorizeDirectory([join(base, other)], join(base, name, 'src'))).toBe(join(base, name, 'src'));
    expect(() => authorizeDirectory([join(base, other)], join(base, `${other}2`))).toThrow('outside the allowed');
  });

  it('a second writer gets no lock by the other spelling', async () => {
    const [base, stateDir] = [createFolder(CASELESS_FOLDER, [`${name}/src/a`]), createFolder(tmpdir())];
    const lock = (path) => lockDirectory(stateDir, authorizeDirectory([base], join(base, path)), newRunId());
    const unlock = await lock(name);
    await expect(lock(`${other}/src`)).rejects.toMatchObject({ code: 'write_lock_conflict' });
    unlock();
    (await lock(`${other}/src`))();
  });

  it("a protected folder and the user's rules hold against the other spelling", () => {
    const cwd = createFolder(CASELESS_FOLDER, [`${name}/a`]);
    expect(askGuard(cwd, 'write', `${other}/new`), 'control').toBe(join(cwd, name, 'new'));
    expect(askGuard(cwd, 'write', `${other}/new`, { protected: [join(cwd, name)] })).toBe('refused');
    expect(askGuard(cwd, 'read', `${other}/a`, denyingReads(`${name}/*`))).toBe('refused');
    expect(askGuard(cwd, 'read', `${other}/a`, denyingReads(`${other}/*`))).toBe('refused');
    expect(applyRefuses(cwd, `${other}/new`, name)).toBe(true);
  });
});

test.skipIf(has.ignoredCase && CASELESS_FOLDER === tmpdir())('where case counts, two spellings are two folders', () => {
  const base = createFolder(tmpdir(), ['app/a', 'App/a']);
  expect(authorizeDirectory([join(base, 'App')], join(base, 'App'))).toBe(join(base, 'App'));
  expect(() => authorizeDirectory([join(base, 'App')], join(base, 'app'))).toThrow('outside the allowed');
});
