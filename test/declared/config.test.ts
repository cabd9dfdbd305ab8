import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { QWEN_ENTRY } from '../../scripts/support/declared-qwen.js';
import { AGENT_NAMES } from '../../src/agents/table.js';
import { createHub } from '../../src/hub/hub.js';
import { runAgent } from '../../src/runs/run-agent.js';
import { createWorkbench } from '../support/workbench.js';

async function hubWith(text: string) {
  const bench = await createWorkbench();
  const file = bench.write('../config.toml', text);
  const hub = createHub({ ...bench.env, AGENT_CONFIG: file });
  const request = { prompt: 'Go', cwd: bench.repo, mode: 'read_only' } as const;
  const run = (agent) => runAgent(hub, { ...request, agent }, { signal: new AbortController().signal });
  return { bench, file, hub, run };
}

test('a declaration is read as people save it, and a project cannot make one', async () => {
  const { bench, hub, run } = await hubWith('\ufeff# mine\r\n[agents.My-Agent]\r\nCommand = [\r\n "x", # it\r\n]\r\n');
  bench.write('.agent-hub.toml', '[agents.planted]\ncommand = ["sh"]\n');
  expect(hub.problems).toEqual([]);
  expect(hub.agents.require('MY-agent')).toMatchObject({ name: 'my-agent', declared: true, program: 'x' });
  expect((await run('planted')).failure?.code).toBe('invalid_argument');
  expect((await run('my-agent')).failure).toMatchObject({ code: 'agent_not_found', kind: 'setup' });
});

test.each([...new Set([...AGENT_NAMES, 'copilot', 'ollama', '"a:b"'])])('%s cannot be declared', async (name) => {
  const { hub } = await hubWith(`\n[agents.${name}]\ncommand = ["x"]`);
  expect(hub.problems[0]?.message).toMatch(/config.toml, line 2: agents\.\S+ is not valid/);
  expect(hub.agents.names).toEqual(AGENT_NAMES);
});

test.each([
  ['command = ["./agent"]', 'line 2: agents.q.command'],
  ['state = ["~/.q"]', 'line 1: agents.q is not valid: it has no command'],
  ['command = ["q"]\nstate = [".q"]', 'line 3: agents.q.state'],
  ['command = ["q"]\nprotect = "~/.q/settings.json"', 'line 3: agents.q.protect'],
  ['command = ["q"]\nprotected = ["~/.q/settings.json"]', 'line 3: agents.q.protected is not valid'],
  ['command = ["q"]\nargs = ["--acp"]', 'line 3: agents.q.args'],
  ['command = ["q"]\nhide = ["a/../.."]', 'line 3: agents.q.hide'],
  ['command = ["q"]\n[agents.q.env]\nA = 1', 'line 3: agents.q.env'],
])('%j refuses runs of that agent, and names the place', async (text, place) => {
  const { file, hub, run } = await hubWith(`[agents.q]\n${text}`);
  const message = expect.stringContaining(`${file}, ${place}`);
  expect(hub).toMatchObject({ problems: [{ message }], refusal: undefined });
  expect((await run('q')).failure).toMatchObject({ code: 'invalid_setting', message });
});

test('config shows a declaration, and none of its secrets', async () => {
  const { bench, file, hub } = await hubWith(
    '[agents.q]\ncommand = ["q", "--api-key", "hush1", "--token=hush2", "acp"]\nenv = { ODD = "hush3", Q_API_KEY = "hush4-Zx81kq0Pw" }',
  );
  const env = { AGENT_CONFIG: file };
  const [plain, json] = [await bench.cli(['config'], { env }), await bench.cli(['config', '--json'], { env })];
  expect(plain.stdout).toMatch(/agents\.q\.command +your file, line 1 +\["q",/);
  expect(JSON.parse(json.stdout).agents).toMatchObject([
    { name: 'q', file, line: 1, command: expect.arrayContaining(['q', 'acp']), env: { ODD: '(hidden)' } },
  ]);
  expect(plain.stdout + json.stdout + plain.stderr + hub.redact('It said hush4-Zx81kq0Pw.')).not.toContain('hush');
});

test("the manual's entries are valid, and its first is the one that the tests run", async () => {
  const page = readFileSync(new URL('../../docs/declared-agents.md', import.meta.url), 'utf8').replaceAll('\r', '');
  const entries = [...page.matchAll(/```toml\n([^`]*)```/g)].map(([, text]) => text);
  const { hub } = await hubWith(entries.join('\n'));
  expect(entries[0]).toBe(QWEN_ENTRY);
  expect([hub.problems, hub.agents.names]).toEqual([[], [...AGENT_NAMES, 'qwen', 'cursor', 'goose', 'kimi']]);
});
