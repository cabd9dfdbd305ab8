import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { lacks } from '../support/capabilities.js';
import { createWorkbench } from '../support/workbench.js';
import { AGENTS, createRig, FRESH_MS } from './rig/rig.js';

async function doctor(bench, env = {}) {
  const { stdout, exitCode } = await bench.cli(['doctor', '--json'], { env });
  const said = (name) =>
    JSON.parse(stdout)
      .checks.filter((check) => check.name === name)
      .map(({ status, detail, fix = '' }) => `${status}: ${detail} ${fix}`)
      .join('\n');
  return { exitCode, stdout, said };
}

/** Leaves one real CLI, since each takes seconds to check. */
const only = (bench, agent) => ({
  PATH: bench.systemPath,
  [`AGENT_${agent.toUpperCase()}_BIN`]: bench.env.PATH.split(delimiter)[0],
});

test('doctor finds each subscription from inside a run, and asks no model', async () => {
  const rig = await createRig();
  for (const agent of AGENTS) rig.signIn(agent, FRESH_MS);
  const { exitCode, said } = await doctor(rig);

  for (const agent of AGENTS) expect(said(`${agent} login`), agent).toMatch(/^ok: Found from inside a run/);
  for (const agent of AGENTS) expect(said(`${agent} run`), agent).toMatch(/^ok/);
  expect({ exitCode, turns: rig.model.turns }).toEqual({ exitCode: 0, turns: [] });
});

test.skipIf(lacks('bubblewrap'))(
  'a key helper that the sandbox starves is reported, and AGENT_EXTRA_READS mends it',
  async () => {
    const bench = await createWorkbench();
    const key = bench.write(join(bench.home, '.config/company/key'), 'made-up-credential');
    const apiKeyHelper = 'cd ~/.config && cat company/key';
    const env = { ANTHROPIC_BASE_URL: bench.model.url, CLAUDE_CODE_MAX_RETRIES: '0' };
    bench.write(join(bench.home, '.claude/settings.json'), JSON.stringify({ apiKeyHelper, env }));

    const starved = await doctor(bench, only(bench, 'claude'));
    expect(starved.exitCode).toBe(1);
    expect(starved.said('claude apiKeyHelper')).toMatch(
      /^fail: Works by hand, but not.*hides .*\.config.*AGENT_EXTRA_READS/,
    );

    const mended = await doctor(bench, { ...only(bench, 'claude'), AGENT_EXTRA_READS: key });
    expect(mended.said('claude apiKeyHelper')).toMatch(/^ok/);
    expect(mended.stdout).not.toContain('made-up-credential');
    const hub = await bench.startHub({ AGENT_EXTRA_READS: key });
    expect((await hub.call('agent_run', { agent: 'claude', prompt: 'Hello.', cwd: bench.repo })).ok).toBe(true);
  },
);

test.skipIf(lacks('bubblewrap'))('a key helper in the project is tried as a run there meets it', async () => {
  const bench = await createWorkbench();
  const key = bench.write(join(bench.home, 'keys/key'), 'made-up-credential');
  const apiKeyHelper = bench.write('tools/key.sh', '#!/bin/sh\ncat ~/keys/key\n', 0o755);
  bench.write(join(bench.home, '.claude/settings.json'), JSON.stringify({ apiKeyHelper }));
  const said = async (env = {}) =>
    (await doctor(bench, { ...only(bench, 'claude'), ...env })).said('claude apiKeyHelper');
  expect(await said()).toMatch(/^fail: Works by hand, but not.*key\.sh.*lies in the project.*KEY_FILE/);
  expect(await said({ KEY_FILE: key })).toMatch(/^ok/);
});

test('a model that only a plugin provides is missed by doctor and by a run, and both name the plugin', async () => {
  const bench = await createWorkbench();
  bench.configure({
    opencode: { model: 'company/model', enabled_providers: ['company'], plugin: ['opencode-company-auth'] },
  });
  expect((await doctor(bench, only(bench, 'opencode'))).said('opencode login')).toMatch(
    /^warn: .*opencode-company-auth/,
  );

  const hub = await bench.startHub();
  const { error } = await hub.call('agent_run', { agent: 'opencode', prompt: 'Hello.', cwd: bench.repo });
  expect(error.hint).toContain('opencode-company-auth');
});

test('config that would refuse every run fails doctor', async () => {
  const bench = await createWorkbench();
  bench.write(join(bench.home, '.claude/settings.json'), '{ "env": ');
  const { exitCode, said } = await doctor(bench, only(bench, 'claude'));
  expect(said('claude run')).toMatch(/^fail: Every run is refused: .*settings\.json is not valid JSON/);
  expect(exitCode).toBe(1);
});
