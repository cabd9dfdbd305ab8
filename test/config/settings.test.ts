import { expect, test } from 'vitest';
import { createHub } from '../../src/hub/hub.js';
import { createWorkbench } from '../support/workbench.js';

test.each([
  ['AGENT_ALLOW_WRITE', ' TRUE ', { allowWrite: true }],
  ['AGENT_ALLOW_WRITE', '"yes"', { allowWrite: true }],
  ['AGENT_CONFINE_READS', "'Off'", { confineReads: false }],
  ['AGENT_MAX_OUTPUT_BYTES', '1_000_000\r', { maxOutputBytes: 1_000_000 }],
  ['AGENT_SANDBOX', 'Required', { sandbox: 'required' }],
  ['AGENT_TOOLSETS', 'Agents, panel,', { toolsets: ['agents', 'panel'] }],
  ['AGENT_MAX_JOBS', '', { maxJobs: 4 }],
])('%s=%j is understood', (name, typed, settings) => {
  expect(createHub({ [name]: typed })).toMatchObject({ settings, problems: [] });
});

test.each([
  ['AGENT_ALLOW_WRITE', 'maybe', { allowWrite: false }],
  ['AGENT_CONFINE_READS', 'fals', { confineReads: true }],
  ['AGENT_SANDBOX', 'requird', { sandbox: 'required' }],
  ['AGENT_MAX_CONCURRENCY', '0', { maxConcurrency: 3 }],
  ['AGENT_MAX_OUTPUT_BYTES', '5MB', { maxOutputBytes: 5_000_000 }],
  ['AGENT_STATE_DIR', 'relative', {}],
])('%s=%j is named as a problem, and the careful value is used', (name, typed, settings) => {
  const problems = [{ name, message: expect.stringContaining(`${name}="${typed}"`) }];
  expect(createHub({ [name]: typed })).toMatchObject({ settings, problems });
});

test("--env-file is read as people save it, under the real environment, and the project's .env never is", async () => {
  const bench = await createWorkbench();
  const saved =
    '\ufeffAGENT_CODEX_BIN = "/nowhere/from file"\r\n# note\r\nexport AGENT_OPENCODE_BIN=/nowhere/second\r\n';
  const file = bench.write('.env', saved);
  const missing = async (agent, args, env?) =>
    JSON.parse((await bench.cli(['run', agent, 'hi', '--json', ...args], { env })).stdout).error?.message;

  expect(await missing('codex', ['--env-file', file])).toContain('/nowhere/from file,');
  expect(await missing('opencode', [`--env-file=${file}`])).toContain('/nowhere/second,');
  expect(await missing('codex', ['--env-file', file], { AGENT_CODEX_BIN: '/nowhere/real' })).toContain('/nowhere/real');
  expect(await missing('codex', [])).toBeUndefined();
});
