import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parseProjectConfig, readProjectConfig } from '../../src/config/project-config.js';
import { has, lacks } from '../support/capabilities.js';

const parse = (text: string) => parseProjectConfig(text, 'p.toml');
const refusal = (text: string) =>
  expect.objectContaining({ code: 'invalid_setting', message: expect.stringContaining(text) });

function repository() {
  const root = mkdtempSync(join(tmpdir(), 'project-config-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  return { root, file: join(root, '.agent-hub.toml') };
}

test('every key is read, also as people save it', () => {
  const clean = `setup = "uv sync"\ncheck = ["a, b", "c"]\ntests = ["t/**"]\ninclude = ["vendor/x"]\n[review]\nexclude = ["e"]\n`;
  const saved = `\ufeffSetup = " uv sync "\r\nCHECK = [\r\n "a, b", # ]\r\n "c",\r\n]\r\ntests = 't/**'\r\ninclude = ['.\\vendor\\x\\']\r\nReview.Exclude = "e"`;
  for (const text of [clean, saved])
    expect(parse(text)).toEqual({
      setup: 'uv sync',
      check: ['a, b', 'c'],
      tests: ['t/**'],
      include: ['vendor/x'],
      review: { exclude: ['e'] },
      warnings: [],
    });
});

test('a key that a project may not set is ignored, and named with its line', () => {
  const text = `check = """\nallow_write = [\n"""\nallow_write = true\n[review]\n\nagents = []\n[agents.x]\ncommand = ["x"]`;
  expect(parse(text)).toEqual({
    check: ['allow_write = ['],
    include: [],
    review: { exclude: [] },
    warnings: ['line 4: allow_write', 'line 7: review.agents', 'line 8: agents'].map((place) =>
      expect.stringContaining(`p.toml, ${place} is ignored`),
    ),
  });
  expect(parse(Array.from({ length: 3000 }, (_, index) => `k${index} = 1`).join('\n')).warnings).toHaveLength(21);
});

test.each([
  ['\ncheck = npm test', 'p.toml, line 2: check is not valid TOML'],
  ['check = [1]', 'line 1: check is not valid'],
  ['setup = ["a"]', 'line 1: setup is not valid'],
  ['check = "a"\nCheck = "b"', 'line 2: Check is already set on line 1'],
  [`check = ${'['.repeat(5000)}`, 'line 1: check'],
])('mistake %# names its place', (text, message) => {
  expect(() => parse(text)).toThrow(refusal(message));
});

test.each(['..', 'a/../../b', '/', '/etc', '~/.ssh', 'C:\\x', '.', 'a/..', '.GIT/x', '.env', 'a/k.pem', 'secrets/a'])(
  'include leaves out %s',
  (path) => {
    const { include, warnings } = parse(`include = ['${path}', 'vendor']`);
    expect([include, warnings]).toEqual([['vendor'], [expect.stringContaining(`"${path}" is ignored`)]]);
  },
);

test.skipIf(lacks('symlinks'))('include leaves out links, and only a small regular file is read', () => {
  const { root, file } = repository();
  expect(readProjectConfig(root)).toEqual({ check: [], include: [], review: { exclude: [] }, warnings: [] });
  mkdirSync(join(root, 'real/sub'), { recursive: true });
  symlinkSync('real', join(root, 'link'));
  writeFileSync(file, 'include = ["link", "link/sub", "real/sub"]');
  expect(readProjectConfig(root)).toMatchObject({ include: ['real/sub'], warnings: { length: 2 } });

  writeFileSync(join(root, 'other.toml'), '');
  for (const [make, message] of [
    [() => symlinkSync('other.toml', file), 'is a link'],
    [() => (has.fifos ? execFileSync('mkfifo', [file]) : mkdirSync(file)), 'not a regular file'],
    [() => writeFileSync(file, '#'.repeat(70_000)), 'larger than 64 KiB'],
    [() => writeFileSync(file, '\ufeffcheck = "a"', 'utf16le'), 'UTF-8'],
  ] as const) {
    rmSync(file, { recursive: true });
    make();
    expect(() => readProjectConfig(root)).toThrow(refusal(message));
  }
});

test('a misspelt key is named with the key that was meant', () => {
  expect(parse('checks = ["npm test"]').warnings).toEqual([expect.stringMatching(/Did you mean check\?$/)]);
});
