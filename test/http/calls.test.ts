import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { lacks } from '../support/capabilities.js';
import { createWorkbench } from '../support/workbench.js';
import { DELEGATE, eventually, rawRequest, startListener } from './listener.js';

/** A model that answers only when told to, and shows which requests are still connected. */
async function startHeldModel() {
  const waiting = new Set<ServerResponse>();
  const server = createServer((request, response) => {
    request.resume();
    waiting.add(response.on('close', () => waiting.delete(response)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return {
    env: { DELEGATE_BASE_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}` },
    holds: (count: number) => eventually(() => expect(waiting.size).toBe(count)),
    answer(content: string) {
      const body = JSON.stringify({ choices: [{ message: { role: 'assistant', content }, finish_reason: 'stop' }] });
      for (const response of waiting) response.writeHead(200, { 'content-type': 'application/json' }).end(body);
    },
  };
}

const CALL = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: DELEGATE };

describe.each(['legacy', 'modern'] as const)('a %s client', (era) => {
  test('gets advice at /mcp and /sse, and no agent tools', async () => {
    const bench = await createWorkbench();
    const hub = await startListener(bench);
    for (const path of ['/mcp', '/sse']) {
      const client = await hub.connect(era, path);
      expect(client.getNegotiatedProtocolVersion()).toBe(era === 'modern' ? '2026-07-28' : '2025-11-25');
      const names = (await client.listTools()).tools.map(({ name }) => name);
      expect(names).toEqual(expect.arrayContaining(['consult_advisor', 'second_opinion', 'delegate']));
      expect(names.filter((name) => /^agent_|_run$/.test(name))).toEqual([]);
      expect(JSON.stringify(await client.callTool(DELEGATE))).toContain('Scripted answer.');
    }
  });

  test("stops its own call by cancelling it, and not another client's", async () => {
    const model = await startHeldModel();
    const hub = await startListener(await createWorkbench(), model.env);
    const [first, second] = [await hub.connect(era), await hub.connect(era)];
    const cancel = new AbortController();
    const cancelled = first.callTool(DELEGATE, { signal: cancel.signal }).catch(() => 'cancelled');
    const kept = second.callTool(DELEGATE);
    await model.holds(2);
    cancel.abort();
    await model.holds(1);
    model.answer('Still here.');
    expect([await cancelled, JSON.stringify(await kept)]).toEqual([
      'cancelled',
      expect.stringContaining('Still here.'),
    ]);
  });
});

test('no CLI starts over HTTP unless AGENT_HTTP_AGENTS is set', async () => {
  const bench = await createWorkbench();
  const env = {
    DELEGATE_PROVIDER: 'codex',
    DELEGATE_BASE_URL: undefined,
    DELEGATE_MODEL: undefined,
    ADVISOR_PROVIDER: 'codex',
  };
  const run = { name: 'codex_run', arguments: { prompt: 'Hello', cwd: bench.repo } };
  const closed = await (await startListener(bench, env)).connect();
  for (const call of [
    DELEGATE,
    { name: 'consult_advisor', arguments: { session_id: 's', kind: 'plan', question: 'Why?' } },
    { name: 'second_opinion', arguments: { prompt: 'Why?', models: ['codex'] } },
  ])
    expect(JSON.stringify(await closed.callTool(call))).toContain('AGENT_HTTP_AGENTS');
  await expect(closed.callTool(run)).rejects.toThrow(/not found/);
  expect(bench.model.turns).toEqual([]);

  const opened = await (await startListener(bench, { ...env, AGENT_HTTP_AGENTS: 'true' })).connect();
  expect((await opened.callTool(run)).structuredContent).toMatchObject({ ok: true, finalMessage: 'Scripted answer.' });
  expect(JSON.stringify(await opened.callTool(DELEGATE))).toContain('Scripted answer.');
});

test('a vanished client frees its slots and stops its calls, pipelined ones too', async () => {
  const model = await startHeldModel();
  const hub = await startListener(await createWorkbench(), { ...model.env, ADVISOR_HTTP_MAX_CONCURRENT_REQUESTS: '2' });
  const socket = await hub.open(rawRequest(CALL).repeat(2));
  await model.holds(2);
  expect((await hub.send()).status).toBe(503);
  socket.destroy();
  await model.holds(0);
  const calls = [hub.send({ body: CALL }), hub.send({ body: CALL })];
  await model.holds(2);
  model.answer('Both fit.');
  for (const { body } of await Promise.all(calls)) expect(body).toContain('Both fit.');
});

test('a call may outlast the client timeout, but a client that stops reading may not', async () => {
  const model = await startHeldModel();
  const hub = await startListener(await createWorkbench(), {
    ...model.env,
    ADVISOR_HTTP_MAX_CONCURRENT_REQUESTS: '1',
    ADVISOR_HTTP_CLIENT_TIMEOUT_SECONDS: '2',
    ADVISOR_HTTP_MAX_BODY_BYTES: '40000000',
    ADVISOR_HTTP_REQUESTS_PER_MINUTE: '10000',
  });
  let received = '';
  const patient = (await hub.open(rawRequest(CALL))).on('data', (chunk) => (received += chunk));
  await eventually(() => expect(received.match(/^: /gm)?.length).toBeGreaterThan(4));
  model.answer('Worth the wait.');
  await eventually(() => expect(received).toContain('Worth the wait.'));
  patient.destroy();

  // The reply repeats the id, and so is larger than the connection's buffers.
  const deaf = await hub.open(rawRequest({ jsonrpc: '2.0', id: 'x'.repeat(20_000_000), method: 'ping' }));
  await once(deaf, 'readable');
  expect((await hub.send()).status).toBe(503);
  await eventually(async () => expect((await hub.send()).status).toBe(200));
});

test.skipIf(lacks('signals'))('shutdown lets a call finish, and waits for no subscription', async () => {
  const model = await startHeldModel();
  const env = { ...model.env, ADVISOR_HTTP_DRAIN_SECONDS: '600', ADVISOR_HTTP_MAX_CONCURRENT_REQUESTS: '1' };
  const hub = await startListener(await createWorkbench(), env);
  const client = await hub.connect('modern');
  await client.listen({ toolsListChanged: true });
  await hub.open('');
  const call = client.callTool(DELEGATE);
  await model.holds(1);
  hub.child.kill('SIGTERM');
  await eventually(() => expect(hub.log()).toContain('Stopping'));
  await expect(hub.send()).rejects.toThrow('ECONNREFUSED');
  model.answer('Finished in time.');
  expect(JSON.stringify(await call)).toContain('Finished in time.');
  expect((await hub.child).exitCode).toBe(0);
});

test.skipIf(lacks('signals')).each([
  ['the wait is over', '1', 1],
  ['a second signal comes', '600', 2],
])('a call is answered as cancelled when %s', async (_, seconds, signals) => {
  const model = await startHeldModel();
  const hub = await startListener(await createWorkbench(), { ...model.env, ADVISOR_HTTP_DRAIN_SECONDS: seconds });
  const call = hub.send({ body: CALL });
  await model.holds(1);
  for (let sent = 0; sent < signals; sent++) {
    process.kill(hub.child.pid!, 'SIGTERM');
    await eventually(() => expect(hub.log()).toContain('Stopping'));
  }
  expect((await call).body).toContain('cancelled');
  expect((await hub.child).exitCode).toBe(0);
});
