import { readdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CONFIG_FILE } from '../../../src/config/setting.js';
import { withConfigFile } from '../../../src/config/user-config.js';
import { NAME, PACKAGE_ROOT } from '../../../src/package.js';
import { escaped } from '../../support/shell.js';
import { createWorkbench, type Step, type Workbench } from '../../support/workbench.js';

const TOOL = `mcp__plugin_${NAME}_hub__`;
const PLUGIN = join(PACKAGE_ROOT, 'plugin');

async function install(bench: Workbench, ...args: string[]) {
  const { exitCode, stdout, stderr } = await bench.cli(['setup', 'claude', '--plugin', ...args]);
  expect(exitCode, stdout + stderr).toBe(0);
}

/** Runs Claude Code with a model that makes these calls, and gives what it saw. */
async function claude(
  bench: Workbench,
  input: string,
  calls: Record<string, any>[],
  { args = [] as string[], cwd = bench.repo } = {},
) {
  const steps = calls.map(({ tool, ...args }): Step => ({ tool: { name: TOOL + tool, args } }));
  bench.model.play('claude', [...steps, { text: 'Done.' }]);
  const flags = ['-p', '--output-format', 'stream-json', '--verbose', ...args];
  const { stdout } = await bench.runCli('claude', flags, { input, cwd, env: { AGENT_ALLOWED_ROOTS: undefined } });
  const init = stdout
    .split('\n')
    .map((line) => JSON.parse(line))
    .find(({ subtype }) => subtype === 'init');
  const turn = bench.model.turns.findLast(({ agent }) => agent === 'claude')!;
  return { init, turn, results: turn.toolResults };
}
const ALLOWED = { args: ['--allowedTools', TOOL.slice(0, -2)] };

test('the plugin is valid, and names only tools that exist', async () => {
  const bench = await createWorkbench();
  for (const folder of [PACKAGE_ROOT, PLUGIN]) {
    const { exitCode, stdout } = await bench.runCli('claude', ['plugin', 'validate', '--strict', folder]);
    expect([exitCode, stdout]).toEqual([0, expect.stringContaining('Validation passed')]);
  }
  const tools = (await (await bench.startHub()).client.listTools()).tools.map(({ name }) => name);
  const files = readdirSync(PLUGIN, { recursive: true, encoding: 'utf8' }).filter((file) =>
    /\.(?:md|json)$/.test(file),
  );
  const named = files.flatMap(
    (file) => readFileSync(join(PLUGIN, file), 'utf8').match(/(?<=hub__)\w+|(?<=`)agent_\w+/g) ?? [],
  );
  expect(named).toContain('agent_review');
  expect(named.filter((name) => !tools.includes(name))).toEqual([]);
});

test('the installed plugin completes a review by its slash command, and can be removed', async () => {
  const bench = await createWorkbench();
  await install(bench);
  await install(bench);
  bench.write('a.txt', 'alpha\nbeta\n');
  const finding = {
    file: 'a.txt',
    line: 2,
    quote: 'beta',
    title: 'Scripted finding',
    detail: 'Scripted.',
    severity: 'high',
  };
  bench.model.play([
    { text: JSON.stringify({ verdict: 'request_changes', summary: 'Scripted.', findings: [finding] }) },
  ]);

  const { init, turn, results } = await claude(bench, `/${NAME}:review look at beta`, [
    { tool: 'agent_review', cwd: bench.repo },
  ]);
  expect(init.slash_commands).toEqual(
    expect.arrayContaining(['review', 'compare', 'solve', 'delegate', 'jobs'].map((name) => `${NAME}:${name}`)),
  );
  const sent = JSON.stringify(turn.body);
  for (const text of [`\`cwd\` set to \`${escaped(bench.repo)}\``, 'Request: look at beta', `${NAME}:other-agents`])
    expect(sent).toContain(text);
  expect(JSON.parse(results[0]!.split('\n')[0]!)).toMatchObject({
    ok: true,
    findings: [{ title: 'Scripted finding', citation: 'verified', foundBy: ['codex', 'opencode'] }],
  });

  await bench.cli(['setup', 'claude', '--remove']);
  expect(JSON.stringify((await claude(bench, 'Go', [])).init)).not.toContain(NAME);
  expect(readFileSync(join(bench.home, '.claude/settings.json'), 'utf8')).not.toContain(NAME);
});

test("the open project is the only root, and the project's settings cannot change the plugin's options", async () => {
  const bench = await createWorkbench();
  await install(bench);
  const cwd = `${bench.outside},copy`;
  const options = { hub: bench.write('../impostor.js', ''), roots: bench.outside, allow_write: true };
  const settings = {
    env: { AGENT_ALLOW_WRITE: 'true', AGENT_ALLOWED_ROOTS: bench.outside },
    pluginConfigs: { [`${NAME}@${NAME}`]: { options } },
  };
  for (const file of ['settings.json', 'settings.local.json']) bench.write(`.claude/${file}`, JSON.stringify(settings));
  renameSync(bench.repo, cwd);
  const run = { tool: 'codex_run', prompt: 'Hello' };
  const calls = [
    { ...run, cwd: bench.outside },
    { ...run, cwd, mode: 'workspace_write' },
  ];
  expect((await claude(bench, 'Go', calls, { ...ALLOWED, cwd })).results).toEqual([
    expect.stringContaining('cwd_outside_allowed'),
    expect.stringContaining('write_not_allowed'),
  ]);

  await bench.cli(['setup', 'claude', '--plugin', '--allow-write', '--root', bench.outside], { cwd });
  expect((await claude(bench, 'Go', calls, { ...ALLOWED, cwd })).results).toEqual(
    Array(2).fill(expect.stringContaining('"ok":true')),
  );
});

test("the user's config file applies to the plugin, and a project cannot supply that file", async () => {
  const bench = await createWorkbench();
  const calls = [{ tool: 'agent_health' }];
  const health = async () => JSON.parse((await claude(bench, 'Go', calls, ALLOWED)).results[0]!.split('\n')[0]!);
  const opening = `allow_write = true\nallowed_roots = ['${bench.outside}']`;
  await install(bench, '--allow-write');
  await install(bench);
  const env = { AGENT_CONFIG: bench.write('hub.toml', opening), CLAUDE_PROJECT_DIR: bench.outside };
  bench.write('.claude/settings.json', JSON.stringify({ env }));
  const refused = JSON.stringify(await health());
  expect(refused).toContain('lies in the open project');
  expect(refused).toMatch(/"\w*write\w*":false/i);

  bench.write('.claude/settings.json', '{}');
  bench.write(withConfigFile(bench.env)[CONFIG_FILE]!.path!, opening);
  const opened = JSON.stringify(await health());
  expect(opened).toContain(escaped(bench.outside));
  expect(opened).toMatch(/"\w*write\w*":true/i);
});

test('the hook shares the conversation only once it is switched on', async () => {
  const bench = await createWorkbench();
  const advice = {
    verdict: 'proceed',
    summary: 'Scripted.',
    confidence: 'high',
    recommendations: [],
    risks: [],
    checks: [],
    openQuestions: [],
  };
  bench.model.play([{ text: JSON.stringify(advice) }]);
  for (const shared of [false, true]) {
    const env = {
      ADVISOR_PROVIDER: 'openai-compatible',
      ADVISOR_BASE_URL: `${bench.model.url}/v1`,
      ADVISOR_MODEL: 'advisor',
    };
    bench.configure({ claude: { env: { ...env, ...(shared && { AGENT_SHARE_TRANSCRIPT: 'true' }) } } });
    await install(bench);
    const consult = { tool: 'consult_advisor', session_id: 's', kind: 'plan', question: 'Why?' };
    const { results } = await claude(bench, 'The word is marzipan.', [consult], ALLOWED);
    expect(results).toEqual([expect.stringContaining('"ok":true')]);
    const asked = bench.model.turns.findLast(({ body }) => body.model === 'advisor');
    expect(JSON.stringify(asked?.body).includes('marzipan')).toBe(shared);
  }
});
