import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { createRateGuard, MAX_TRACKED_CLIENTS } from '../../src/http/rate-guard.js';
import { createWorkbench } from '../support/workbench.js';
import { eventually, PING, rawRequest, startListener, TOKEN } from './listener.js';

const OPEN = { ADVISOR_HTTP_TOKEN: undefined, ADVISOR_HTTP_ALLOW_UNAUTHENTICATED_LOOPBACK: ' "TRUE" ' };

test('the guards answer in order, each once those before it are satisfied', async () => {
  const hub = await startListener(await createWorkbench(), {
    ADVISOR_HTTP_ALLOWED_HOSTS: 'hub.example',
    ADVISOR_HTTP_REQUESTS_PER_MINUTE: '1',
    ADVISOR_HTTP_MAX_CONCURRENT_REQUESTS: '1',
    ADVISOR_HTTP_MAX_BODY_BYTES: '200',
    ADVISOR_HTTP_TRUST_PROXY: 'true',
  });
  let clients = 0;
  const fresh = () => ({ 'x-forwarded-for': `127.0.1.${++clients}` });
  const large = { ...PING, params: { padding: 'x'.repeat(300) } };
  const status = async (headers: object, body: object = large) =>
    (await hub.send({ headers: { ...headers }, body })).status;

  const holder = await hub.open(rawRequest(PING).slice(0, -1));
  await eventually(async () => expect(await status(fresh())).toBe(503));
  expect(await status({ host: 'other.example', authorization: undefined })).toBe(403);
  expect(await status({ origin: 'https://other.example', authorization: undefined })).toBe(403);
  expect(await status({ host: 'hub.example:8443', authorization: undefined })).toBe(401);
  const limited = await hub.send({ body: large });
  expect(limited.status).toBe(429);
  expect(Number(limited.headers['retry-after'])).toBeGreaterThan(0);

  holder.destroy();
  await eventually(async () => expect(await status(fresh())).toBe(413));
  expect(await status({ ...fresh(), 'transfer-encoding': 'chunked' })).toBe(413);
  expect(await status(fresh(), PING)).toBe(200);
  // Only the entry that the proxy added counts.
  expect(await status({ 'x-forwarded-for': `127.0.2.1, 127.0.1.${clients}` }, PING)).toBe(429);
});

test('only the exact token opens the endpoint, and /healthz needs none', async () => {
  const hub = await startListener(await createWorkbench(), { ADVISOR_HTTP_PATH: 'api/hub/' });
  for (const authorization of [
    undefined,
    'Bearer',
    `Bearer ${TOKEN}x`,
    `Bearer ${TOKEN.slice(1)}`,
    `Basic ${TOKEN}`,
    TOKEN,
  ]) {
    for (const path of ['/api/hub', '/sse', `/api/hub?token=${TOKEN}`]) {
      const { status, headers } = await hub.send({ path, headers: { authorization } });
      expect([status, headers['www-authenticate']]).toEqual([401, expect.stringMatching(/^Bearer/)]);
    }
  }
  for (const path of ['/api/hub', '/api/hub/', '/sse?a=1'])
    expect(
      (await hub.send({ path, headers: { authorization: `bearer ${TOKEN}`, host: 'proxy.example' } })).status,
    ).toBe(200);
  expect(await hub.send({ path: '/mcp' })).toMatchObject({ status: 404, body: expect.stringContaining('/api/hub') });
  const health = await hub.send({ method: 'GET', path: '/healthz', headers: { authorization: undefined } });
  expect(health).toMatchObject({ status: 200, body: '{"ok":true}' });
  expect(hub.log()).not.toContain(TOKEN);
});

test('without a token the Host must be local, and X-Forwarded-For is ignored unless trusted', async () => {
  const hub = await startListener(await createWorkbench(), { ...OPEN, ADVISOR_HTTP_REQUESTS_PER_MINUTE: '2' });
  const status = async (headers: object) =>
    (await hub.send({ headers: { authorization: undefined, ...headers } })).status;
  for (const host of ['rebound.example', 'localhost.rebound.example']) expect(await status({ host })).toBe(403);
  expect(await status({ host: 'LOCALHOST:1', 'x-forwarded-for': '127.0.1.1' })).toBe(200);
  expect(await status({ host: '[::1]', 'x-forwarded-for': '127.0.1.2' })).toBe(200);
  expect(await status({ 'x-forwarded-for': '127.0.1.3' })).toBe(429);
});

test('only listed origins get CORS', async () => {
  const listed = 'App.Example, https://exact.example:8443/ ,moz-extension://*,localhost:5173,';
  const hub = await startListener(await createWorkbench(), { ADVISOR_HTTP_ALLOWED_ORIGINS: listed });
  const preflight = (origin: string) =>
    hub.send({
      method: 'OPTIONS',
      headers: { origin, authorization: undefined, 'access-control-request-headers': 'authorization,mcp-method' },
    });

  for (const origin of [
    'https://app.example',
    'https://exact.example:8443',
    'moz-extension://a1',
    'http://localhost:5173',
  ]) {
    const cors = { 'access-control-allow-origin': origin };
    expect(await preflight(origin)).toMatchObject({
      status: 204,
      headers: { ...cors, 'access-control-allow-headers': 'authorization,mcp-method' },
    });
    expect(await hub.send({ headers: { origin } })).toMatchObject({ status: 200, headers: cors });
    expect(await hub.send({ headers: { origin, authorization: undefined } })).toMatchObject({
      status: 401,
      headers: cors,
    });
  }
  for (const origin of [
    'https://app.example.net',
    'http://exact.example:8443',
    'https://exact.example',
    'chrome-extension://a1',
    'null',
  ]) {
    for (const { status, headers } of [await preflight(origin), await hub.send({ headers: { origin } })])
      expect([origin, status, headers['access-control-allow-origin']]).toEqual([origin, 403, undefined]);
  }
  expect((await preflight('http://localhost:3000')).headers['access-control-allow-origin']).toBeUndefined();
});

test('a bad request gets an error, and its slot comes back', async () => {
  const hub = await startListener(await createWorkbench(), { ADVISOR_HTTP_MAX_CONCURRENT_REQUESTS: '1' });
  for (const body of [
    '',
    '{',
    'null',
    '"text"',
    '{}',
    [PING, { ...PING, id: 2 }],
    '['.repeat(200_000) + ']'.repeat(200_000),
  ])
    expect((await hub.send({ body })).status).toBe(400);
  expect((await hub.send({ headers: { 'content-type': 'text/plain' } })).status).toBe(415);
  for (const method of ['GET', 'DELETE', 'PUT', 'TRACE']) expect((await hub.send({ method })).status).toBe(405);
  expect((await hub.send()).status).toBe(200);
});

test('a client that never finishes its request is dropped', async () => {
  const hub = await startListener(await createWorkbench(), {
    ADVISOR_HTTP_MAX_CONCURRENT_REQUESTS: '1',
    ADVISOR_HTTP_CLIENT_TIMEOUT_SECONDS: '2',
  });
  const silent = await hub.open('POST /mcp HTTP/1.1\r\n');
  const trickling = await hub.open(rawRequest({ padding: 'x'.repeat(9000) }).slice(0, -9000));
  const trickle = setInterval(() => trickling.write('x'), 100);
  await eventually(async () => expect((await hub.send()).status).toBe(503));
  await Promise.allSettled([text(silent), once(trickling.resume(), 'close')]);
  clearInterval(trickle);
  await eventually(async () => expect((await hub.send()).status).toBe(200));
});

test('the rate guard starts afresh after a minute, and remembers a bounded number of clients', () => {
  const check = createRateGuard(1);
  expect(check('a', 0)).toBeUndefined();
  expect(check('a', 15_000)?.headers).toEqual({ 'retry-after': '45' });
  expect(check('a', 60_000)).toBeUndefined();
  expect(check('a', 60_001)?.status).toBe(429);
  for (let client = 0; client < MAX_TRACKED_CLIENTS; client++) check(String(client), 60_002);
  expect(check('a', 60_003)).toBeUndefined();
});
