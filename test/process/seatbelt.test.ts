import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { seatbelt } from '../../src/process/sandbox/seatbelt.js';
import { has, lacks } from '../support/capabilities.js';
import { WRITE } from '../support/fake.js';
import { createWorkbench } from '../support/workbench.js';
import { createFaults } from './rig.js';
import { evaluate } from './seatbelt-profile.js';

/** Takes the place of `sandbox-exec`. It keeps each command line, and confines nothing. */
const RECORDER = `#!/bin/sh
printf '%s\\0' "$@" > "$0.$$"
while [ "$1" != -- ]; do shift; done
shift
exec "$@"
`;

/** The profile that the hub on macOS gives the real `agent`. */
async function profileOfRun(bench, agent, args) {
  const faults = createFaults(bench, { usesPs: true });
  bench.write(join(faults.env.FAULTS_DIR, 'sandbox-exec'), RECORDER, 0o755);
  const hub = await bench.startHub({ ...faults.env, AGENT_SANDBOX: 'required', AGENT_ALLOW_WRITE: 'true' });
  const result = await hub.call('agent_run', { agent, prompt: 'Hello.', cwd: bench.repo, ...args });
  expect(result).toMatchObject({ ok: true, sandbox: 'os' });
  const recorded = readdirSync(faults.env.FAULTS_DIR).filter((name) => name.startsWith('sandbox-exec.'));
  const lines = recorded.map((name) => readFileSync(join(faults.env.FAULTS_DIR, name), 'utf8').split('\0'));
  const ofTurn = lines.find((words) => words.includes('stream-json') || words.includes('--title'));
  const allows = evaluate(ofTurn.slice(0, ofTurn.indexOf('--')));
  return {
    reads: (...names) => allows('file-read-data', { path: join(...names) }),
    writes: (...names) => allows('file-write-create', { path: join(...names) }),
    allows,
  };
}

describe.skipIf(lacks('ps', 'scripts'))('the profile of a run', () => {
  const KEYCHAIN = 'Library/Keychains/login.keychain-db';

  test('lets a read-only Claude Code save its login in the Keychain, and change nothing else', async () => {
    const bench = await createWorkbench();
    const { home, repo } = bench;
    for (const path of [KEYCHAIN, '.ssh/id']) bench.write(join(home, path), 'made-up');
    // The profile keeps Claude Code from making this folder on its first start. So does a file in its place.
    bench.write(join(home, '.claude/plugins'), '');
    const { reads, writes, allows } = await profileOfRun(bench, 'claude', {});

    // The Keychain is saved under a temporary name, which then replaces the file.
    for (const path of [KEYCHAIN, `${KEYCHAIN}.sb-1a2b`, '.claude/.credentials.json'])
      expect([reads(home, path), writes(home, path)], path).toEqual([true, true]);
    expect(allows('file-write-unlink', { path: join(home, KEYCHAIN) })).toBe(true);
    const lock = '/private/var/folders/ab/cdef/C/mds/mds.lock';
    expect([reads(lock), writes(lock), writes('/private/var/folders/ab/cdef/C/other')]).toEqual([true, true, false]);

    expect([reads(repo, 'a.txt'), writes(repo, 'a.txt'), writes(repo, 'new')]).toEqual([true, false, false]);
    expect([reads(home), reads(home, '.ssh'), reads(home, '.ssh/id')]).toEqual([true, false, false]);
    for (const path of ['Library/LaunchAgents/a.plist', '.claude/settings.json', '.claude/plugins/a', '.zshrc'])
      expect(writes(home, path), path).toBe(false);
    // The profile also refuses to create these, so Claude Code must do without them.
    for (const path of ['CLAUDE.md', 'agents', 'commands', 'hooks', 'local', 'skills'])
      expect([existsSync(join(home, '.claude', path)), writes(home, '.claude', path)], path).toEqual([false, false]);
  });

  test('lets a writing OpenCode change the project, but neither git nor the Keychain', async () => {
    const bench = await createWorkbench();
    const { home, repo } = bench;
    bench.write(join(home, KEYCHAIN), 'made-up');
    const { writes } = await profileOfRun(bench, 'opencode', WRITE);
    expect([writes(repo, 'new'), writes(home, '.local/share/opencode/auth.json')]).toEqual([true, true]);
    expect([writes(repo, '.git/config'), writes(home, KEYCHAIN), writes(bench.outside, 'a')]).not.toContain(true);
  });
});

describe.skipIf(lacks('anyNames', 'symlinks'))('the profile', () => {
  async function createProfile() {
    const { root, outside, write } = await createWorkbench();
    const cwd = join(root, 'a") (allow default) ;\n=b');
    for (const path of ['open/file', 'deep/kept/file', 'hidden.json']) write(join(cwd, path), 'text');
    symlinkSync('deep/kept', join(cwd, 'link'));
    const prefixFor = (access) => seatbelt.prefix({ confineReads: true, readable: [], ...access }, cwd, outside);
    const guarded = prefixFor({
      writable: [cwd],
      protected: ['deep/kept', 'link', 'missing'].map((path) => join(cwd, path)),
      hidden: [join(cwd, 'hidden.json')],
    });
    return { cwd, guarded, unguarded: prefixFor({ writable: [root], protected: [], hidden: [] }) };
  }

  const ATTEMPTS = [
    ['file-write-data', 'deep/kept/file', 'echo x > deep/kept/file'],
    ['file-write-unlink', 'deep', 'mv deep moved'],
    ['file-write-unlink', 'link', 'rm link'],
    ['file-write-create', 'missing', 'mkdir missing'],
    ['file-read-data', 'hidden.json', 'cat hidden.json'],
  ];

  test.each(ATTEMPTS)('denies %s of %s', async (operation, name, command) => {
    const { cwd, guarded, unguarded } = await createProfile();
    const path = join(cwd, name);
    expect([evaluate(guarded)(operation, { path }), evaluate(unguarded)(operation, { path })]).toEqual([false, true]);
    expect(evaluate(guarded)(operation, { path: join(cwd, 'open/file') })).toBe(true);
    if (!has.seatbelt) return;
    const works = ([program, ...args], script) =>
      spawnSync(program, [...args, 'sh', '-c', script], { cwd }).status === 0;
    expect([works(guarded, 'echo x > open/file'), works(guarded, command)]).toEqual([true, false]);
    expect(works(unguarded, command), 'control').toBe(true);
  });

  test.each([
    ['system-fcntl', { 'fcntl-command': '80' }, false],
    ['system-fcntl', { 'fcntl-command': '110' }, false],
    ['system-fcntl', { 'fcntl-command': '50' }, true],
    ['signal', { target: 'others' }, false],
    ['signal', { target: 'same-sandbox' }, true],
    ['file-write-data', { path: '/dev/null' }, true],
    ['file-write-data', { path: '/dev/disk0' }, false],
    ['file-write-data', { path: '/dev/ttys001' }, false],
    ['file-write-data', { path: '/dev/ttys001', extension: 'com.apple.sandbox.pty' }, true],
    ['lsopen', {}, false],
    ['job-creation', {}, false],
    ['appleevent-send', {}, false],
    ['user-preference-write', {}, false],
    ['mach-lookup', {}, true],
    ['network-outbound', {}, true],
  ])('answers %s of %j with %s', (operation, target, isAllowed) => {
    const access = { confineReads: true, readable: [], writable: [], protected: [], hidden: [] };
    expect(evaluate(seatbelt.prefix(access, '/', ''))(operation, target)).toBe(isAllowed);
  });
});
