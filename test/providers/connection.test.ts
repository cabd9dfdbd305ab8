import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect, type AddressInfo } from 'node:net';
import { fetch } from 'undici';
import { expect, onTestFinished, test } from 'vitest';
import { dispatcherFor } from '../../src/providers/connection.js';
import { startStub } from '../support/stub-api.js';

/** Only chooses the dispatcher. Every request goes to the stub. */
const REMOTE = 'https://models.invalid';

test('a remote endpoint is reached through the proxy, and a local one never is', async () => {
  const stub = await startStub({ body: 'reached' });
  let tunnels = 0;
  const proxy = createServer().on('connect', (_request, socket) => {
    tunnels++;
    const onward = connect(Number(new URL(stub.url).port), '127.0.0.1');
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    for (const end of [socket, onward]) end.on('error', () => undefined);
    socket.pipe(onward).pipe(socket);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  const address = `127.0.0.1:${(proxy.address() as AddressInfo).port}`;

  async function isProxied(env: Record<string, string>, endpoint: string) {
    const [before, dispatcher] = [tunnels, dispatcherFor({ NO_PROXY: '', ...env }, endpoint)];
    expect(await (await fetch(stub.url, { dispatcher })).text()).toBe('reached');
    await dispatcher.destroy();
    return tunnels > before;
  }
  const env = { HTTP_PROXY: `http://${address}` };
  expect(await isProxied(env, REMOTE)).toBe(true);
  expect(await isProxied({ http_proxy: ` ${address} ` }, REMOTE)).toBe(true);
  expect(await isProxied({ ...env, NO_PROXY: '127.0.0.1' }, REMOTE)).toBe(false);
  for (const local of [stub.url, 'http://localhost', 'http://[::1]']) expect(await isProxied(env, local)).toBe(false);
  expect(() => dispatcherFor({ HTTPS_PROXY: 'not a url' }, REMOTE)).toThrow(/HTTPS_PROXY/);
});
