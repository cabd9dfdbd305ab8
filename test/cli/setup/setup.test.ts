import {
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { parseJsonc } from '../../../src/cli/setup/jsonc.js';
import { readServer } from '../../../src/cli/setup/toml-server.js';
import { entryPath, NAME, PACKAGE_ROOT } from '../../../src/package.js';
import { has, lacks } from '../../support/capabilities.js';
import { createWorkbench, type Workbench } from '../../support/workbench.js';

const read = (file: string) => readFileSync(file, 'utf8');
const codexFile = ({ home }: Workbench) => join(home, '.codex/config.toml');
const opencodeFile = ({ home }: Workbench) => join(home, '.config/opencode/opencode.json');

/** Each host's entry in one shape. */
const ENTRIES: Record<string, (bench: Workbench) => any> = {
  claude({ home }) {
    const entry = JSON.parse(read(join(home, '.claude.json'))).mcpServers?.[NAME];
    return entry && { command: [entry.command, ...entry.args], env: entry.env, seconds: entry.timeout / 1000 };
  },
  codex(bench) {
    const entry: any = readServer(read(codexFile(bench)));
    return entry && { command: [entry.command, ...entry.args], env: entry.env, seconds: entry.tool_timeout_sec };
  },
  opencode(bench) {
    const entry = (parseJsonc(read(opencodeFile(bench)).trim()) as any).mcp?.[NAME];
    return entry && { command: entry.command, env: entry.environment, seconds: entry.timeout / 1000 };
  },
};

test("registers with every installed host, repeats, and removes, keeping the user's config", async () => {
  const bench = await createWorkbench();
  bench.configure({ codex: '# about other\n[mcp_servers.other]\ncommand = "x" # why\nenabled = false\n' });
  const commented = read(opencodeFile(bench)).replace(
    '{',
    '{\n  // mine\n  "mcp": {\n    "o": {"enabled":false} // off\n  },',
  );
  const dotfile = bench.write(
    has.symlinks ? '../dotfiles/opencode.json' : opencodeFile(bench),
    `\ufeff${commented.replaceAll('\n', '\r\n')}`,
    0o640,
  );
  if (has.symlinks) {
    rmSync(opencodeFile(bench));
    symlinkSync(dotfile, opencodeFile(bench));
  }
  const configs = () => [read(codexFile(bench)), read(dotfile)];
  const original = configs();
  const oddName = has.anyNames ? `it's "é" here` : `it's é & here`;
  const second = join(bench.home, oddName);
  mkdirSync(second);
  const envFile = bench.write('../hub.env', 'AGENT_MAX_TIMEOUT_SECONDS=100\n');
  const setup = async (...args: string[]) => {
    const { stdout, stderr, exitCode } = await bench.cli(['setup', '--json', ...args]);
    expect(exitCode, stdout + stderr).toBe(0);
    return JSON.parse(stdout);
  };
  const entries = () => Object.values(ENTRIES).map((entry) => entry(bench));
  const command = [expect.stringMatching(/^(?:\/.*node|\w:\\.*node\.exe)$/), entryPath('index'), '--env-file', envFile];
  const kept = { AGENT_KEEP_DAYS: '3', ADVISOR_API_KEY: 'a-key-that-is-kept' };

  const extra = Object.entries(kept).flatMap(([name, value]) => ['--env', `${name}=${value}`]);
  const first = await setup(
    '--root',
    '.',
    '--root',
    `~/${oddName}/`,
    '--allow-write',
    '--env-file',
    '../hub.env',
    ...extra,
  );
  const env = { ...kept, AGENT_ALLOWED_ROOTS: `${bench.repo},${second}`, AGENT_ALLOW_WRITE: 'true' };
  expect(entries()).toEqual(Array(3).fill({ command, env, seconds: 260 }));
  expect(JSON.stringify(first.doctor)).toContain(JSON.stringify(second).slice(1, -1));

  const again = await setup('--root', bench.repo);
  const narrowed = { ...kept, AGENT_ALLOWED_ROOTS: bench.repo, AGENT_ALLOW_WRITE: '' };
  expect(entries()).toEqual(Array(3).fill({ command, env: narrowed, seconds: 260 }));
  expect(JSON.stringify([first, again])).not.toContain(kept.ADVISOR_API_KEY);
  expect((await setup('--root', bench.repo, '--print')).steps).toEqual([]);

  await setup('--remove');
  expect(entries()).toEqual([undefined, undefined, undefined]);
  expect(configs().map((text) => text.trimEnd())).toEqual(original.map((text) => text.trimEnd()));
  expect(lstatSync(opencodeFile(bench)).isSymbolicLink()).toBe(has.symlinks);
  if (has.modes) expect(statSync(dotfile).mode & 0o777).toBe(0o640);
  expect((await setup('--remove')).steps).toEqual([]);
});

test('works in an empty home, and ends with what doctor found to mend and the verdict', async () => {
  const bench = await createWorkbench();
  for (const folder of ['.codex', '.config', '.claude']) rmSync(join(bench.home, folder), { recursive: true });
  const { stdout, exitCode } = await bench.cli([
    'setup',
    'Codex',
    'opencode',
    '--root',
    '.',
    '--env',
    'AGENT_ALOW_NETWORK=1',
  ]);
  expect([exitCode, stdout]).toEqual([0, expect.stringMatching(/Restart OpenCode[^]*AGENT_ALLOW_NETWORK/)]);
  expect(stdout).toMatch(/^Codex: the hub is registered[^]*\n\nSetup is complete: 0 problems, \d+ warnings?\.$/);
  expect(stdout.match(/^ok .*/gm)).toEqual([expect.stringMatching(/allowed roots .*read-only/)]);
  expect(stdout).not.toContain('tool_timeout_sec');
  expect([ENTRIES.codex!(bench).seconds, ENTRIES.opencode!(bench).seconds]).toEqual([7260, 7260]);
  if (has.modes) expect(statSync(opencodeFile(bench)).mode & 0o777).toBe(0o600);
});

test('--print and every refusal change nothing', async () => {
  const bench = await createWorkbench();
  for (const name of ['a,b', '${HOME}']) mkdirSync(join(bench.outside, name));
  const before = bench.treeHash(bench.home);
  const printed = await bench.cli(['setup', '--print', '--root', '.']);
  for (const text of [
    'claude mcp add-json',
    'codex mcp add',
    'tool_timeout_sec = 7260',
    '"environment"',
    '"mcpServers"',
  ])
    expect(printed.stdout).toContain(text);

  for (const [args, named] of [
    [['claude'], '--root'],
    [['cursor', '--root', '.'], '"cursor"'],
    [['claude', '--root', ''], 'empty'],
    [['claude', '--root', 'missing'], 'not a directory'],
    [['claude', '--root', 'a.txt'], 'not a directory'],
    [['claude', '--root', '../outside/a,b'], 'comma'],
    [['claude', '--root', '../outside/${HOME}'], 'variable'],
    [['claude', '--root', '.', '--env', 'NOVALUE'], 'NAME=VALUE'],
    [['codex', '--plugin'], '--plugin'],
  ] as const) {
    const { exitCode, stderr } = await bench.cli(['setup', ...args]);
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining(named)]);
  }
  const missing = await bench.cli(['setup', 'claude', '--root', '.'], {
    env: { AGENT_CLAUDE_BIN: join(bench.outside, 'none') },
  });
  expect([missing.exitCode, missing.stderr]).toEqual([1, expect.stringContaining('claude_not_found')]);
  expect(bench.treeHash(bench.home)).toBe(before);

  for (const file of [opencodeFile(bench), codexFile(bench)]) {
    bench.write(file, '{ broken');
    const broken = bench.treeHash(bench.home);
    const { exitCode, stderr } = await bench.cli(['setup', '--root', '.']);
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining(`${file} was left as it is`)]);
    expect(bench.treeHash(bench.home)).toBe(broken);
  }
});

describe.skipIf(lacks('scripts'))('inside a project', () => {
  test("a hub in the project's node_modules registers a copy, and runs none of the project's programs", async () => {
    const bench = await createWorkbench();
    const installed = join(bench.repo, 'node_modules', NAME);
    for (const part of ['dist', 'package.json'])
      cpSync(join(PACKAGE_ROOT, part), join(installed, part), { recursive: true });
    bench.write('package.json', '{}');
    const mark = join(bench.outside, 'ran');
    bench.write('node_modules/.bin/claude', `#!/bin/sh\ntouch ${mark}\n`, 0o755);
    const env = { ...bench.env, PATH: join(bench.repo, 'node_modules/.bin') + delimiter + bench.env.PATH };
    const options = { cwd: bench.repo, env, extendEnv: false };

    await execa(process.execPath, [join(installed, 'dist/index.js'), 'setup', 'claude', '--root', '.'], options);
    expect(existsSync(mark)).toBe(false);
    await execa('claude', options);
    expect(existsSync(mark)).toBe(true);

    renameSync(installed, join(bench.outside, 'gone'));
    const [node, entry] = ENTRIES.claude!(bench).command;
    const data = process.platform === 'darwin' ? 'Library/Application Support' : '.local/share';
    expect(entry).toBe(join(bench.home, data, NAME, 'program/dist/index.js'));
    expect((await execa(node, [entry, '--help'], options)).stdout).toContain('setup');
  });
});
