import { join } from 'node:path';
import { expect, test } from 'vitest';
import { toml } from '../../src/agents/codex/toml.js';
import { resolveExecutable } from '../../src/agents/resolve.js';
import { buildAgentTable } from '../../src/agents/table.js';
import { lacks } from '../support/capabilities.js';
import { FAKE_CODEX, fakePrompt } from '../support/fake.js';
import { createWorkbench, REAL_CLIS_BIN } from '../support/workbench.js';

const findCodex = (env) => resolveExecutable(buildAgentTable(env).require('codex'), env);
const codex = buildAgentTable({}).require('codex');

test("unwraps Codex's npm launcher to the native binary", () => {
  expect(findCodex({ PATH: REAL_CLIS_BIN })).toMatchObject({
    command: expect.stringMatching(/vendor.[\w-]+.bin.codex(\.exe)?$/),
    args: [],
  });
});

test('unwraps a .cmd shim in a folder with spaces, and refuses any other batch file', async () => {
  const bench = await createWorkbench();
  const script = bench.write('Program Files/node_modules/tool/cli.js', '');
  const lines = [
    '@ECHO off',
    'IF EXIST "%dp0%\\node.exe" (SET "_prog=%dp0%\\node.exe")',
    '"%_prog%"  "%dp0%\\node_modules\\tool\\cli.js" %*',
  ];
  const shim = bench.write('Program Files/codex.cmd', lines.join('\r\n'), 0o755);
  expect(findCodex({ AGENT_CODEX_BIN: `"${shim}"` })).toEqual({
    path: shim,
    command: process.execPath,
    args: [script],
  });

  const batch = bench.write('other.cmd', '@echo hi', 0o755);
  expect(() => findCodex({ AGENT_CODEX_BIN: batch })).toThrow('starts no shell');
});

test.skipIf(lacks('scripts'))('finds a CLI under nvm with a bare PATH, and never one in the project', async () => {
  const bench = await createWorkbench();
  const shim = `#!/usr/bin/env node\nimport(${JSON.stringify(FAKE_CODEX)});`;
  bench.write(join(bench.home, '.nvm/versions/node/v9.0.0/bin/codex'), '#!/bin/sh\nexit 1', 0o755);
  bench.write(join(bench.home, '.nvm/versions/node/v20.1.0/bin/codex'), shim, 0o755);
  bench.write('codex', '#!/bin/sh\nexit 1', 0o755);
  const hub = await bench.startHub({ PATH: '.::/nonexistent' });
  const result = await hub.call('codex_run', { cwd: bench.repo, prompt: fakePrompt({ answer: 'Found.' }) });
  expect(result.finalMessage).toBe('Found.');
});

test('says where it looked', () => {
  const folder = join(REAL_CLIS_BIN, 'first');
  const missing = () => resolveExecutable({ ...codex, name: 'no-such-agent' }, { PATH: folder });
  expect(missing).toThrow(folder);
  expect(missing).toThrow(join('.local', 'bin'));
});

test('no text breaks out of a TOML value', () => {
  expect(toml({ 'a.b"}': ['x\n"\\\x7f', true] })).toBe(String.raw`{"a.b\"}"=["x\n\"\\\u007f",true]}`);
});
