import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { NAME } from '../../../src/package.js';
import { namedEvent } from '../../../src/selftest/apis/model-api.js';
import { createWorkbench, type Step, type ModelRequest, type Workbench } from '../../support/workbench.js';

const ANSWER = 'Scripted answer of the inner agent.';
/** The host must get the hub's settings from what setup wrote. */
const AS_HOST = { env: { AGENT_ALLOWED_ROOTS: undefined } };

/** Registers the hub, and scripts a host whose model takes `steps`. Every other conversation is the inner agent's. */
async function prepare(host: string, steps: (run: { prompt: string; cwd: string }) => Step[]) {
  const bench = await createWorkbench();
  expect((await bench.cli(['setup', host, '--root', '.'])).exitCode).toBe(0);
  const script = [...steps({ prompt: 'INNER', cwd: bench.repo }), { text: 'Done.' }];
  const isInner = ({ prompt }: ModelRequest) => prompt.includes('INNER');
  const hostTurns = () => bench.model.turns.filter((turn) => !isInner(turn));
  bench.model.play((turn) => (isInner(turn) ? { text: ANSWER } : script[hostTurns().length - 1]!));
  return { bench, hostTurns, innerTurns: () => bench.model.turns.filter(isInner) };
}

async function toolNames(bench: Workbench) {
  const { tools } = await (await bench.startHub()).client.listTools();
  expect(tools.map(({ name }) => name)).toContain('codex_run');
  return tools.map(({ name }) => name);
}

test('Claude Code lists the tools and completes a call', async () => {
  const { bench, hostTurns } = await prepare('claude', (args) => [{ tool: { name: `mcp__${NAME}__codex_run`, args } }]);
  const args = ['-p', '--output-format', 'stream-json', '--verbose', '--allowedTools', `mcp__${NAME}`];
  const { stdout } = await bench.runCli('claude', args, { ...AS_HOST, input: 'Go' });
  const init = stdout
    .split('\n')
    .map((line) => JSON.parse(line))
    .find(({ subtype }) => subtype === 'init');
  expect(init.tools).toEqual(expect.arrayContaining((await toolNames(bench)).map((name) => `mcp__${NAME}__${name}`)));
  expect(hostTurns().at(-1)?.toolResults).toEqual([expect.stringContaining(`"finalMessage":"${ANSWER}"`)]);
});

test('OpenCode lists the tools and completes a call', async () => {
  const { bench, hostTurns } = await prepare('opencode', (args) => [{ tool: { name: `${NAME}_codex_run`, args } }]);
  await bench.runCli('opencode', ['run', 'Go'], AS_HOST);
  expect(hostTurns()[0]?.tools).toEqual(
    expect.arrayContaining((await toolNames(bench)).map((name) => `${NAME}_${name}`)),
  );
  expect(hostTurns().at(-1)?.toolResults).toEqual([expect.stringContaining(`"finalMessage":"${ANSWER}"`)]);
});

/** Codex finds an MCP tool by a search and calls it in a namespace, which only raw Responses items can express. */
function responsesItem(item: object): Step {
  const events = [
    namedEvent('response.output_item.done', { item }),
    namedEvent('response.completed', { response: { id: 'r' } }),
  ];
  return { status: 200, headers: { 'content-type': 'text/event-stream' }, body: events.join('') };
}

test('Codex lists the tools and calls Codex through them, which starts no second hub', async () => {
  const namespace = 'mcp__local_agent_hub';
  const { bench, hostTurns, innerTurns } = await prepare('codex', (args) => [
    responsesItem({
      type: 'tool_search_call',
      call_id: 'a',
      execution: 'client',
      arguments: { query: NAME, limit: 50 },
    }),
    responsesItem({
      type: 'function_call',
      call_id: 'b',
      namespace,
      name: 'codex_run',
      arguments: JSON.stringify(args),
    }),
  ]);
  // Every Node program that starts with the entry's settings leaves its arguments here.
  const starts = join(bench.outside, 'starts');
  const witness = bench.write(
    '../witness.cjs',
    `require('fs').appendFileSync(${JSON.stringify(starts)}, process.argv.slice(1) + '\\n')`,
  );
  await bench.cli(['setup', 'codex', '--root', '.', '--env', `NODE_OPTIONS=--require=${witness}`]);
  bench.write(starts, '');
  await bench.runCli('codex', ['exec', '-'], { ...AS_HOST, input: 'Go' });

  const found = (hostTurns()[1]?.body.input as any[]).find(({ type }) => type === 'tool_search_output');
  const listed = found.tools.find(({ name }: any) => name === namespace).tools.map(({ name }: any) => name);
  expect(listed.sort()).toEqual((await toolNames(bench)).sort());
  expect(hostTurns().at(-1)?.toolResults).toEqual([expect.stringContaining(`"finalMessage":"${ANSWER}"`)]);

  expect(innerTurns()).toHaveLength(1);
  // The one start is the host's, which also shows that the witness works.
  expect(readFileSync(starts, 'utf8').match(/index\.js$/gm)).toHaveLength(1);
});
