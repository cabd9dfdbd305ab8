import { chmodSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { AGENT_NAMES } from '../../src/agents/table.js';
import { checkSettings, nearestSetting } from '../../src/cli/doctor/settings.js';
import { checkNode } from '../../src/cli/doctor/system.js';
import { has, lacks } from '../support/capabilities.js';
import { createWorkbench, REAL_CLIS_BIN, type Workbench } from '../support/workbench.js';

async function doctor({ cli }: Workbench, env = {}) {
  const { stdout, exitCode } = await cli(['doctor', '--json'], { env });
  const { ok, checks } = JSON.parse(stdout);
  const said = (name: string): string[] =>
    checks.filter((check: any) => check.name === name).map((c: any) => `${c.status}: ${c.detail} ${c.fix ?? ''}`);
  for (const check of checks) expect(Boolean(check.fix), check.name).toBe(check.status !== 'ok');
  return { ok, exitCode, stdout, said };
}

test('a sound set-up passes, names each real CLI, and asks no model', async () => {
  const bench = await createWorkbench();
  const { ok, exitCode, said } = await doctor(bench);

  expect({ ok, exitCode }).toEqual({ ok: true, exitCode: 0 });
  for (const agent of ['codex', 'opencode', 'claude'])
    expect(said(agent)[0]).toMatch(/^ok: .*\d+\.\d+\.\d+.*real-clis/);
  expect(said('codex login')[0]).toMatch(/^warn: None found.*codex login/);
  expect(said('opencode login')[0]).toMatch(/^ok/);
  expect(said('claude login')[0]).toMatch(/^ok/);
  expect(said('allowed roots')[0]).toContain(`ok: ${bench.repo} (read-only)`);
  if (has.bubblewrap) expect(said('codex layers')[0]).toMatch(/^ok: The hub's sandbox.*its own sandbox/);
  if (has.bubblewrap) expect(said('checks')[0]).toMatch(/^ok: .*bubblewrap/);
  expect(said('billing')).toEqual([]);
  expect(bench.model.turns).toEqual([]);

  const { stdout } = await bench.cli(['doctor'], { env: { AGENT_ALLOWED_ROOTS: undefined, AGENT_SANDBOX: 'off' } });
  expect(stdout).toMatch(/warn +allowed roots .*\n +Fix: .*setup --root/);
  expect(stdout).toMatch(/codex layers +Only its own sandbox/);
  expect(stdout).toMatch(/warn +sandbox +AGENT_SANDBOX is off/);
});

test.skipIf(lacks('scripts'))('an agent is one line, whether it is sound or not installed', async () => {
  const bench = await createWorkbench();
  const env = { PATH: bench.systemPath, AGENT_CLAUDE_BIN: join(REAL_CLIS_BIN, 'claude') };
  const linesOf = (text: string, agent: string) => text.match(new RegExp(`^\\S+ +${agent}\\b.*`, 'gm'));
  const { stdout, exitCode } = await bench.cli(['doctor'], { env });
  expect(exitCode).toBe(0);
  for (const agent of AGENT_NAMES.filter((name) => name !== 'claude'))
    expect(linesOf(stdout, agent)).toEqual([expect.stringMatching(/^- .*Not installed\.$/)]);
  if (has.bubblewrap) expect(linesOf(stdout, 'claude')).toEqual([expect.stringMatching(/^ok /)]);
  expect(stdout).toMatch(/ok +default agents +claude\n/);
  expect((await bench.cli(['doctor', '--verbose'], { env })).stdout).toMatch(/ok +claude login +Found/);
});

test.skipIf(lacks('scripts', 'modes'))('each fault is named with its fix, and no key is shown', async () => {
  const bench = await createWorkbench();
  const { root, home, write } = bench;
  const script = (name: string, body: string) => write(join(root, 'faulty', name), `#!/bin/sh\n${body}\n`, 0o755);
  script('git', 'echo git version 2.9.5');
  script('bwrap', 'echo "no permission to create a namespace" >&2; exit 1');
  mkdirSync(bench.stateDir);
  chmodSync(bench.stateDir, 0o755);

  const { ok, exitCode, stdout, said } = await doctor(bench, {
    PATH: join(root, 'faulty'),
    AGENT_CODEX_BIN: join(root, 'missing'),
    AGENT_OPENCODE_BIN: script('opencode', 'echo 1.2.0'),
    AGENT_CLAUDE_BIN: script('claude', 'echo "cannot load a library" >&2; exit 127'),
    AGENT_SANDBOX: 'required',
    AGENT_ALLOWED_ROOTS: `relative, ${join(root, 'gone')}, ${home}`,
    AGENT_ALOW_WRITE: 'true',
    ADVISOR_HTTP_TOKEN: 'tiny-token',
  });

  expect({ ok, exitCode }).toEqual({ ok: false, exitCode: 1 });
  expect(said('git')[0]).toMatch(/^fail: 2.9.5 is too old/);
  expect(said('codex')[0]).toMatch(/^fail: AGENT_CODEX_BIN names/);
  expect(said('opencode')[0]).toMatch(/^fail: .*too old.*npm install -g opencode-ai/);
  expect(said('claude')[0]).toMatch(/^fail: .*cannot load a library/);
  expect(said('agents')[0]).toMatch(/^fail: No CLI is usable/);
  if (has.bubblewrap) expect(said('sandbox')[0]).toMatch(/^fail: .*create a namespace.*bubblewrap/);
  expect(said('state folder')[0]).toMatch(/^warn: .*chmod 700/);
  expect(said('allowed roots').join('\n')).toMatch(
    /^fail: .*not an absolute.*\nfail: There is no.*\nwarn: .*home folder/,
  );
  expect(said('settings').join('\n')).toMatch(/^fail: ADVISOR_HTTP_TOKEN.*\nwarn: .*mean AGENT_ALLOW_WRITE\?/);
  expect(stdout).not.toContain('tiny-token');
});

test('an inherited key and an unusable state folder are reported', async () => {
  const bench = await createWorkbench();
  const env = { ANTHROPIC_API_KEY: 'made-up-value', AGENT_STATE_DIR: join(bench.repo, 'a.txt', 'state') };
  const { said, stdout } = await doctor(bench, env);

  expect(said('billing')).toEqual([expect.stringMatching(/^warn: ANTHROPIC_API_KEY is set, so OpenCode and Claude/)]);
  expect(said('state folder')[0]).toMatch(/^fail: .*is not a folder.*AGENT_STATE_DIR/);
  expect(stdout).not.toContain('made-up-value');
});

test.each([
  [{ AGENT_MAX_JOBS: 'many' }, 'AGENT_MAX_JOBS'],
  [{ ADVISOR_STYLE: 'terse' }, 'ADVISOR_STYLE'],
  [{ ADVISOR_PROVIDER: 'antropic' }, 'expected one of'],
  [{ DELEGATE_PROVIDER: 'ollama' }, 'DELEGATE_MODEL is required'],
  [{ SECOND_OPINION_MODELS: 'codx' }, 'is not an agent'],
  [{ SECOND_OPINION_TEMPERATURE: '0,5' }, 'SECOND_OPINION_TEMPERATURE'],
  [{ DELEGATE_BASE_URL: 'localhost' }, 'DELEGATE_BASE_URL'],
  [{ OPENROUTER_BASE_URL: 'nowhere' }, 'OPENROUTER_BASE_URL'],
  [{ MCP_HTTP_PORT: '99999' }, 'MCP_HTTP_PORT'],
  [{ MCP_HTTP: 'true' }, 'HTTP needs ADVISOR_HTTP_TOKEN'],
  [{ MCP_STDIO: 'false' }, 'nothing to serve'],
])('the settings %j fail', (env, text) => {
  expect(checkSettings(env)).toMatchObject([{ status: 'fail', detail: expect.stringContaining(text) }]);
});

test.each([
  ['AGENT_ALLOWED_ROOT', 'AGENT_ALLOWED_ROOTS'],
  ['AGENT_ALLOWED_DIRS', 'AGENT_ALLOWED_ROOTS'],
  ['AGNET_ALLOW_WRITE', 'AGENT_ALLOW_WRITE'],
  ['ADVISER_MODEL', 'ADVISOR_MODEL'],
  ['AGENT_CODEXBIN', 'AGENT_CODEX_BIN'],
  ['Agent_Sandbox ', 'AGENT_SANDBOX'],
  ['AGENT_CODEX_BIN', undefined],
  ['DELEGATE_SYSTEM_CRITIC', undefined],
  ['AGENT_TOOLSDIRECTORY', undefined],
  ['OLLAMA_PORT', undefined],
  ['OPENAI_API_KEY', undefined],
  ['PATH', undefined],
])('the name %j is taken for %s', (name, nearest) => {
  expect(nearestSetting(name)).toBe(nearest);
});

test('Node versions are compared as numbers', () => {
  expect(['20.9.0', '20.18.0', '100.0.0'].map((version) => checkNode(version).status)).toEqual(['fail', 'ok', 'ok']);
});
