import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { memoryMegabytes } from '../../scripts/support/processes.js';
import { entryPath } from '../../src/package.js';
import { IdScanner } from '../../src/tools/protocol/id-scanner.js';
import { startListener } from '../http/listener.js';
import { has } from '../support/capabilities.js';
import { createFakeBench, eventually, fakePrompt } from '../support/fake.js';
import { createWorkbench } from '../support/workbench.js';

const request = (id, method, params?) => JSON.stringify({ method, params, jsonrpc: '2.0', id });
const MALFORMED = [
  request('null params', 'tools/call', null),
  request('list params', 'tools/list', []),
  request('null meta', 'tools/list', { _meta: null }),
  request('bad token', 'tools/list', { _meta: { progressToken: {} } }),
  request('no method'),
  request('number method', 7),
  request(1.5, 'ping'),
  '{"id":"no version","method":"ping"}',
  '{"jsonrpc":"2.0","id":"more keys","method":"ping","more":1}',
  '{"jsonrpc":"2.0","id":"cut off","method":"tools/call","params":{"id":"inner","na',
];
const idOf = (text) => JSON.parse(/"id":("[^"]*"|[\d.]+)/.exec(text)[1]);

test('on stdio a bad message gets an error of its own, and a run goes on', async () => {
  const bench = await createFakeBench();
  const hub = spawn(process.execPath, [entryPath('index')], { env: bench.env, stdio: ['pipe', 'pipe', 'inherit'] });
  onTestFinished(() => void hub.kill());
  const replies = [];
  createInterface(hub.stdout).on('line', (line) => replies.push(JSON.parse(line)));
  const write = async (text) => hub.stdin.write(text) || once(hub.stdin, 'drain');
  const replyTo = async (id) => {
    await eventually(() => replies.some((reply) => reply.id === id)).toBe(true);
    return replies.find((reply) => reply.id === id);
  };
  const clientInfo = { name: 'test', version: '1' };
  await write(`\uFEFF${request(0, 'initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo })}\r\n`);
  const gate = bench.gate();
  const args = { cwd: bench.repo, prompt: fakePrompt(...gate.steps, { answer: 'Done.' }) };
  await write(`${request('run', 'tools/call', { name: 'codex_run', arguments: args })}\n`);
  await gate.reached();

  const refusedByTheSdk = [request('no params', 'tools/call'), request('null', 'tools/call', { name: null })];
  const large = request('large', 'tools/call', { name: 'codex_run', arguments: { id: 1, prompt: 'x'.repeat(11e6) } });
  for (const text of [...MALFORMED, ...refusedByTheSdk, `[${request('batched', 'ping')}]`]) {
    await write(`${text}\n`);
    expect(await replyTo(idOf(text))).toMatchObject({ error: { code: expect.any(Number) } });
  }
  await write(`${large}\n\n{"jsonrpc":"2.0","method":"notifications/x","params":null}\nnot JSON\n`);
  expect((await replyTo('large')).error.message).toContain('more than 10485760 bytes');
  expect((await replyTo(null)).error.code).toBe(-32700);

  const before = memoryMegabytes(hub.pid, 'VmHWM');
  await write('{"params":"');
  for (let megabytes = 0; megabytes < 200; megabytes++) await write(Buffer.alloc(2 ** 20, 'x'));
  await write('","id":"huge"}\n');
  expect((await replyTo('huge')).error.code).toBe(-32600);
  if (has.procFiles) expect(memoryMegabytes(hub.pid, 'VmHWM') - before).toBeLessThan(100);

  gate.open();
  expect((await replyTo('run')).result.structuredContent.finalMessage).toBe('Done.');
  expect(replies.filter(({ id }) => id === null)).toHaveLength(1);
});

test('over HTTP a malformed request gets an error with its id, and the next one an answer', async () => {
  const listener = await startListener(await createWorkbench());
  for (const body of MALFORMED) {
    const reply = await listener.send({ body });
    expect([reply.status, JSON.parse(reply.body).id]).toEqual([400, idOf(body)]);
  }
  expect((await listener.send({ body: 'not JSON' })).status).toBe(400);
  expect((await listener.send()).status).toBe(200);
});

test('the id is found wherever it stands, and however the text is cut into pieces', () => {
  const others = fc.dictionary(
    fc.string().filter((key) => key !== 'id'),
    fc.jsonValue(),
  );
  const id = fc.oneof(fc.integer(), fc.string({ unit: 'binary' }));
  const property = fc.property(others, id, others, fc.integer({ min: 1, max: 9 }), (first, id, last, size) => {
    const text = Buffer.from(JSON.stringify({ inner: { id: 'no' }, ...first, id, ...last }, null, size % 2));
    const scanner = new IdScanner();
    for (let at = 0; at < text.length; at += size) scanner.add(text.subarray(at, at + size));
    expect(scanner.finish()).toBe(id);
  });
  fc.assert(property, { seed: 1 });
});
