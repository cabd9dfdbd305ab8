import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { expect, test, vi } from 'vitest';
import { issueTicket } from '../../src/advice/transcript/ticket.js';
import { ADVICE, adviceReply, startStub } from '../support/stub-api.js';
import { createWorkbench } from '../support/workbench.js';

const CONSULT = { session_id: 's', kind: 'risk', question: 'Is it safe?' };
const textOf = (result: any): string => result.content.map((block: any) => block.text).join('\n');

test('with no advice setting, the real Codex advises and the installed CLIs form the panel', async () => {
  const bench = await createWorkbench();
  const hub = await bench.startHub({ AGENT_ALLOWED_ROOTS: undefined });
  bench.model.play([{ text: JSON.stringify(ADVICE) }]);
  const consulted = await hub.call('consult_advisor', { ...CONSULT, context: 'x '.repeat(70_000) });
  expect(consulted).toMatchObject({ ok: true, advisor: 'codex', advice: ADVICE, runId: expect.any(String) });
  expect(bench.model.turns).toMatchObject([{ agent: 'codex', prompt: expect.stringContaining('Is it safe?') }]);

  bench.model.play(({ agent }) => ({ text: `Scripted.\nPOSITION: ${agent === 'opencode' ? 'Not safe' : 'Safe'}` }));
  const panel = textOf(await hub.callRaw('second_opinion', { prompt: 'Is it safe?' }));
  expect(panel).toMatch(
    /\| codex \| Safe \| \d+ \| unknown \|\n\| opencode \| Not safe \| \d+ \| \$[^]*\| claude \| Safe[^]*0 of 5 failed/,
  );
  expect(textOf(await hub.callRaw('delegate', { mode: 'explain', input: 'This.' }))).toMatch(
    /^Scripted[^]*Provider: codex/,
  );

  const usage = JSON.parse((await bench.cli(['usage', '--json'])).stdout);
  expect(usage.byAgent.map(({ agent, calls }: any) => [agent, calls])).toEqual([
    ['claude', 1],
    ['codex', 3],
    ['copilot', 1],
    ['gemini', 1],
    ['opencode', 1],
  ]);
});

test('an advising agent reads cwd and changes nothing, and a refused cwd costs no call', async () => {
  const bench = await createWorkbench();
  const hub = await bench.startHub({ ADVISOR_PROVIDER: 'opencode', AGENT_ALLOW_WRITE: 'true' });
  expect((await hub.call('consult_advisor', { ...CONSULT, cwd: bench.outside })).error.code).toBe(
    'cwd_outside_allowed',
  );
  const before = await bench.treeHash(bench.repo);
  bench.model.play([
    { read: `${bench.repo}/a.txt` },
    { write: { path: `${bench.repo}/b.txt`, content: 'beta' } },
    ({ prompt, toolResults }) => ({
      text: prompt.includes('could not be used') ? JSON.stringify({ ...ADVICE, summary: toolResults[0] }) : 'Prose.',
    }),
  ]);
  const result = await hub.call('consult_advisor', { ...CONSULT, cwd: bench.repo });
  expect(result).toMatchObject({
    ok: true,
    repaired: true,
    callsLeft: 11,
    advice: { summary: expect.stringContaining('alpha') },
  });
  expect(await bench.treeHash(bench.repo)).toEqual(before);
});

test('the groups are small, can be chosen, and fail alone', async () => {
  const [bench, stub] = [await createWorkbench(), await startStub(adviceReply())];
  bench.write('.env', `DELEGATE_MODEL=planted\nDELEGATE_BASE_URL=${stub.url}\n`);
  const [hub, panelOnly] = await Promise.all([
    bench.startHub({
      AGENT_TOOLSETS: 'advisor,panel,delegate',
      PATH: bench.systemPath,
      ADVISOR_MODEL: 'wise',
      ADVISOR_BASE_URL: stub.url,
      SECOND_OPINION_CONCURRENCY: 'many',
    }),
    bench.startHub({ AGENT_TOOLSETS: 'panel' }),
  ]);
  const { tools } = await hub.client.listTools();
  expect(tools).toHaveLength(8);
  const listed = tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }));
  expect(Buffer.byteLength(JSON.stringify(listed))).toBeLessThanOrEqual(5300);
  expect(hub.client.getInstructions()).toMatch(/hard to undo.*two failed fixes.*risky change done.*verify/);
  expect((await panelOnly.client.listTools()).tools.map(({ name }) => name)).toEqual([
    'second_opinion',
    'list_panel_models',
  ]);

  expect(textOf(await hub.callRaw('second_opinion', { prompt: 'x' }))).toMatch(
    /^Error: SECOND_OPINION_CONCURRENCY="many"/,
  );
  expect(textOf(await hub.callRaw('delegate', { mode: 'plan', input: 'x' }))).toContain('no agent is installed');
  expect(stub.requests).toEqual([]);
  expect((await hub.call('consult_advisor', CONSULT)).ok).toBe(true);
});

test('over HTTP sessions last between requests, no transcript is read and no CLI starts', async () => {
  const [bench, stub] = [await createWorkbench(), await startStub(adviceReply())];
  const env = {
    ADVISOR_TRANSPORT: 'http',
    ADVISOR_HTTP_PORT: '0',
    ADVISOR_HTTP_ALLOW_UNAUTHENTICATED_LOOPBACK: 'true',
    ADVISOR_MODEL: 'wise',
    ADVISOR_BASE_URL: stub.url,
    AGENT_SHARE_TRANSCRIPT: 'true',
  };
  let log = '';
  bench.cli([], { env }).stderr.on('data', (chunk) => (log += chunk));
  const url = await vi.waitFor(() => /Listening on (\S+)/.exec(log)![1], 30_000);
  const client = new Client({ name: 'scripted-host', version: '1.0.0' });
  await client.connect(new StreamableHTTPClientTransport(new URL(url)));
  const call = (name: string, args: any) => client.callTool({ name, arguments: args });

  const transcript_ticket = issueTicket(
    bench.stateDir,
    bench.write('t.jsonl', '{"type":"user","message":{"content":"Marmalade"}}'),
  );
  await call('consult_advisor', CONSULT);
  expect((await call('consult_advisor', { ...CONSULT, transcript_ticket })).structuredContent).toMatchObject({
    callsLeft: 10,
    transcript: { used: false, reason: expect.stringContaining('HTTP') },
  });
  expect(textOf(await call('second_opinion', { prompt: 'x', models: ['codex'] }))).toContain('AGENT_HTTP_AGENTS');
  expect(textOf(await call('delegate', { mode: 'plan', input: 'x' }))).toContain('AGENT_HTTP_AGENTS');
  expect(bench.model.turns).toEqual([]);
  await client.close();
});
