import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { claudeAccess } from '../../src/agents/claude/access.js';
import { signInAccess } from '../../src/agents/sign-in/access.js';
import { SANDBOX_FIX } from '../../src/process/sandbox/choose.js';
import { lacks } from '../support/capabilities.js';

function machine() {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'hub rule-')));
  vi.stubEnv('HOME', home);
  onTestFinished(() => (vi.unstubAllEnvs(), vi.restoreAllMocks(), rmSync(home, { recursive: true })));
  const at = (path: string) => join(home, path);
  const place = (path: string) => (mkdirSync(dirname(at(path)), { recursive: true }), at(path));
  const write = (path: string, text = '', mode = 0o600) => (writeFileSync(place(path), text, { mode }), at(path));
  const link = (path: string, target: string) => (symlinkSync(target, place(path)), at(path));
  const cwd = dirname(write('project/a.txt'));
  const task: any = { cwd, roots: [cwd], extraReads: [], write: false };
  const cli: any = { env: { HOME: home }, stateDir: at('state') };
  const access = (env = {}, ...values: string[]) => signInAccess(task, cli, { env: { ...cli.env, ...env }, values });
  return { home, at, write, link, task, cli, access };
}

// Only the hub's sandbox uses the rule, and Windows has none.
describe.skipIf(lacks('modes'))('what a CLI may reach to sign in', () => {
  test('any variable opens the file that it names, and only one about sign-in opens a folder', () => {
    const { at, write, access } = machine();
    const token = write('company/token');
    expect(access({ ANY_NAME: token }).readable).toEqual([token]);
    expect(access({ ANY_NAME: at('company') }).readable).toEqual([]);
    expect(access({ SSL_CERT_DIR: `${at('missing')}:${at('company')}` }).readable).toEqual([at('company')]);
  });

  test.each([
    'cat ~/keys/the\\ key',
    'cat "$HOME/keys/the key"',
    `cat "\${KEY:-$HOME/keys/the key}" | tr -d '\\n'`,
    'tool --key="${HOME}/keys/the key"',
    'cat "$HOME"/keys/"the key"',
    'BASE=~/ke; cat "${BASE}ys/the key"',
  ])('the command `%s` opens its key, and not the one beside it', (command) => {
    const { write, access } = machine();
    write('keys/other');
    expect(access({}, command).readable).toEqual([]);
    const key = write('keys/the key');
    expect(access({}, command).readable).toEqual([key]);
  });

  test('a script opens what its code names, and not what its comments name', () => {
    const { write, access } = machine();
    const [key, old] = [write('keys/new'), write('keys/old')];
    const { readable } = access({}, write('tools/helper', `#!/bin/sh\r\n# cat "${old}"\r\ncat "${key}"\r\n`, 0o755));
    expect(readable).toContain(key);
    expect(readable).not.toContain(old);
  });

  test('a script opens what it puts together from its own place and variables, and nothing by an unknown one', () => {
    const { write, access } = machine();
    const [key, beside, other] = ['.config/company/key', 'shared/key', 'keys/other'].map((name) => write(name));
    const script = `#!/bin/bash\nD="$HOME/.config"\ncat "$D/company/key" "$(dirname "$0")/../shared/key" "$UNSET${other}"\n`;
    const { readable } = access({}, write('tools/helper', script, 0o755));
    expect([key, beside, other].filter((path) => readable.includes(path))).toEqual([key, beside]);
  });

  test('a folder of certificates opens what its links lead to', () => {
    const { at, write, link, access } = machine();
    const linked = link('certs/1a2b3c4d.0', write('company/ca.pem'));
    expect(access({ SSL_CERT_DIR: at('certs') }).readable).toEqual([at('certs'), linked]);
  });

  test('a token cache that does not exist yet is made', () => {
    const { at, write, access } = machine();
    write('.aws/config');
    expect(access({ AWS_PROFILE: 'work' }).writable).toContain(at('.aws/cli/cache'));
  });

  test('files that name each other end the search', () => {
    const { at, write, access } = machine();
    const files = [write('c/a.conf', `include = ${at('c/b.conf')}`), write('c/b.conf', `include = ${at('c/a.conf')}`)];
    expect(access({ TOOL_CONFIG: files[0] }).readable).toEqual(files);
  });

  test.each(['.', '..', '.config', '.ssh', '.local', 'state'])('the shared folder ~/%s stays hidden', (folder) => {
    const { at, write, access } = machine();
    write(join(folder === '..' ? '.' : folder, 'share/file'));
    expect(access({ TOOL_CONFIG_DIR: at(folder) }).readable).toEqual([]);
  });

  test('what stays hidden is named, until the user lets it in', () => {
    const { at, write, access, task } = machine();
    write('.config/file');
    expect(access({ TOOL_CONFIG_DIR: at('.config') }).leftOut.join()).toContain(at('.config'));
    task.extraReads = [at('.config')];
    expect(access({ TOOL_CONFIG_DIR: at('.config') }).leftOut).toEqual([]);
  });

  test("a project's files and links open nothing outside it", () => {
    const { write, link, access } = machine();
    const secret = write('private/secret');
    for (const [folder, opens] of [
      ['mine', true],
      ['project', false],
    ] as const) {
      const naming = write(`${folder}/tool.conf`, `key = ${secret}`);
      expect(access({ TOOL_CONFIG: naming }).readable.includes(secret), folder).toBe(opens);
      expect(access({ TOOL_CONFIG: naming }).leftOut.join().includes(naming), folder).toBe(!opens);
      const linked = link(`${folder}/ca.pem`, secret);
      for (const name of ['ANY_NAME', 'SSL_CERT_FILE'])
        expect(access({ [name]: linked }).readable.includes(linked), `${folder} ${name}`).toBe(opens);
    }
  });

  test.each([
    ['CLAUDE_CODE_USE_BEDROCK', '.aws', 'sso/cache', undefined],
    ['CLAUDE_CODE_USE_VERTEX', '.config/gcloud', '.', 'configurations'],
    ['CLAUDE_CODE_USE_FOUNDRY', '.azure', '.', 'cliextensions'],
  ])('%s opens ~/%s, and its token cache for writing', (variable, folder, cache, obeyed) => {
    const { at, write, access } = machine();
    write(join(folder, cache, 'token'));
    expect(access()).toMatchObject({ readable: [], writable: [] });
    expect(access({ [variable]: '1' })).toMatchObject({
      readable: [at(folder)],
      writable: expect.arrayContaining([at(join(folder, cache))]),
      protected: obeyed ? expect.arrayContaining([at(join(folder, obeyed))]) : [],
    });
  });

  test('a link in the place of a login is writable only if it leads to a login', () => {
    const { write, link, task, cli } = machine();
    const login = link('.claude/.credentials.json', write('.bashrc', 'alias x=y'));
    expect(claudeAccess(task, cli, {}).access?.writable).not.toContain(login);
    write('.bashrc', '{"claudeAiOauth":{}}');
    expect(claudeAccess(task, cli, {}).access?.writable).toContain(login);
  });

  test.each(['darwin', 'linux'] as const)('the Keychain is writable to Claude Code only on macOS: %s', (platform) => {
    const { at, task, cli } = machine();
    vi.spyOn(process, 'platform', 'get').mockReturnValue(platform);
    expect(claudeAccess(task, cli, {}).access?.writable?.includes(at('Library/Keychains'))).toBe(platform === 'darwin');
  });
});

test.skipIf(lacks('bubblewrap'))("the advice names Ubuntu's own profile before the limit for all programs", () => {
  expect(SANDBOX_FIX).toMatch(/bwrap-userns-restrict.*apparmor_restrict_unprivileged_userns/);
});
