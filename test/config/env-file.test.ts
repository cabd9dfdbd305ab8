import { win32, posix } from 'node:path';
import { parseEnv } from 'node:util';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { capitalName, loadEnvironment } from '../../src/config/env-file.js';
import { parseEnvText } from '../../src/config/env-text.js';
import { pathMistake } from '../../src/config/path-setting.js';
import { createHub } from '../../src/hub/hub.js';
import { ALL_SETTINGS } from '../../src/hub/known-settings.js';
import { authorizeDirectory } from '../../src/policy/allowlist.js';
import { createWorkbench } from '../support/workbench.js';

describe('a .env file', () => {
  test.each([
    String.raw`C:\Users\nick\code`,
    'C:\\Users\\rob\\new\\',
    String.raw`\\nas\new\tools`,
    String.raw`~\notes`,
    String.raw`%USERPROFILE%\new`,
    String.raw`/a, d:\repos\next`,
  ])('keeps the path %s in any quotes, and the line after it', (path) => {
    for (const quote of ['', '"', "'"])
      expect(parseEnvText(`A=${quote}${path}${quote}\r\nB="x"\r\n`)).toEqual({ A: path, B: 'x' });
  });

  test('reads every setting, whatever blank lines, comments and indents stand around it', () => {
    const filler = fc.array(fc.constantFrom('', '   ', '\t', '  # A=no', '# it\'s "odd', '\t#', 'stray words'));
    const line = fc.tuple(filler, fc.constantFrom('', '  ', '\t', 'export '), fc.constantFrom('=', ' = ', '\t=\t'));
    fc.assert(
      fc.property(line, line, fc.constantFrom('\n', '\r\n', '\r'), (first, second, eol) => {
        const lines = [first, second].flatMap(([before, indent, equals], n) => [
          ...before,
          `${indent}K${n}${equals}v `,
        ]);
        expect(parseEnvText(lines.join(eol))).toEqual({ K0: 'v', K1: 'v' });
      }),
      { seed: 1 },
    );
  });

  test.each([
    'A="one\\ntwo"',
    'A="Plan B:\\nstop"',
    "A='one\\ntwo'",
    'A=one\\ntwo',
    'A="a\\rb\\tc\\\\d"',
    'A="two\nlines"',
    'A=`both \' and "`',
    'A="x # y" # note',
    'A=x # note',
    'A=k=v$HOME${X}',
    'A={"a":"b","c":1}',
    'A=\nB=2',
    'A=1\nA=2',
  ])("gives %j the meaning that Node's parser gave it", (text) => {
    expect(parseEnvText(`${text}\n`)).toEqual({ ...parseEnv(`${text}\n`) });
  });

  test('takes a list whose items have quotes of their own', () => {
    const env = parseEnvText('AGENT_ALLOWED_ROOTS="C:\\new one", "D:\\b" # mine\r\n');
    expect(createHub(env).settings.allowedRoots).toEqual(['C:\\new one', 'D:\\b']);
  });
});

describe("a setting's name in lower case", () => {
  test('counts on Windows, where the name in capitals wins even if it is empty', () => {
    const given = { agent_allowed_roots: 'C:\\a', Agent_Allow_Write: '1', AGENT_ALLOW_WRITE: '', Path: 'x' };
    const env = loadEnvironment(undefined, given, 'win32');
    expect(createHub(env).settings).toMatchObject({ allowedRoots: ['C:\\a'], allowWrite: false });
    expect(env.Path).toBe('x');
    expect(createHub(loadEnvironment(undefined, given, 'linux')).settings.allowedRoots).toEqual([]);
  });

  test("counts in Windows's own environment, which answers to a name in any case", () => {
    const given = new Proxy({ agent_max_jobs: '7' }, { has: (names, name) => String(name).toLowerCase() in names });
    expect(loadEnvironment(undefined, given, 'win32').AGENT_MAX_JOBS).toBe('7');
  });

  test('counts in a .env file, under the real environment', async () => {
    const file = (await createWorkbench()).write('.env', 'agent_max_jobs=7\nAGENT_KEEP_DAYS=2\nPATH=y\nno_proxy=z\n');
    const env = loadEnvironment(file, { agent_keep_days: '9', Path: 'x' }, 'win32');
    expect(Object.fromEntries(Object.entries(env))).toEqual({
      AGENT_MAX_JOBS: '7',
      AGENT_KEEP_DAYS: '9',
      Path: 'x',
      no_proxy: 'z',
    });
  });

  test('is known for every setting', () => {
    const names = ALL_SETTINGS.flatMap(({ name, aliases = [] }) => [name, ...aliases]);
    expect(names.map((name) => capitalName(name.toLowerCase()))).toEqual(names);
  });
});

describe('a path as a shell would take it', () => {
  test.each([
    ['C:\\a;C:\\b', win32, 'commas, and not by ";"'],
    ['C:\\a;', win32, 'commas'],
    ['%TEMP%\\x', win32, '%TEMP% is not expanded'],
    ['$env:TEMP\\x', win32, '$env:TEMP is not expanded'],
    ['/a:~/b', posix, 'commas, and not by ":"'],
    ['${HOME}/code', posix, '${HOME} is not expanded'],
    ['/home/$USER', posix, '$USER is not expanded'],
  ])('%s is explained', (typed, flavour, words) => {
    expect(pathMistake(typed, flavour)).toContain(words);
  });

  test('a drive, a time and a share are no mistakes', () => {
    expect([pathMistake('C:\\a', win32), pathMistake('\\\\pc\\c$\\a', win32), pathMistake('/a/12:30', posix)]).toEqual([
      undefined,
      undefined,
      undefined,
    ]);
  });

  test('is refused with its cause, unless a folder has that very name', async () => {
    const bench = await createWorkbench();
    expect(() => authorizeDirectory([`${bench.repo};${bench.home}`], bench.repo)).toThrow('separated by commas');
    const env = { AGENT_EXTRA_READS: `${bench.home}/$USER/tools` };
    expect(createHub(env).problems[0].message).toContain('$USER is not expanded');
    bench.write(`${bench.home}/$USER/a`, '');
    expect(createHub(env).problems).toEqual([]);
  });

  test('`config` warns of such a root and of a relative program, and tells a directory from a missing file', async () => {
    const bench = await createWorkbench();
    const env = { AGENT_ALLOWED_ROOTS: '$HOME/code', AGENT_CODEX_BIN: 'bin/codex', AGENT_CLAUDE_BIN: 'claude' };
    const result = JSON.parse(
      (await bench.cli(['config', '--json'], { env: { ...env, AGENT_CONFIG: bench.home } })).stdout,
    );
    expect(result.warnings).toEqual([
      expect.stringContaining('$HOME is not expanded'),
      expect.stringMatching(/AGENT_CODEX_BIN.* is not absolute/),
    ]);
    expect(result).toMatchObject({ userFile: { found: true }, problems: [expect.stringContaining('is a directory')] });
  });
});
