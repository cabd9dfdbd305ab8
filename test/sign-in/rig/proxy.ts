import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import type { Duplex } from 'node:stream';
import { testCertificates } from './certificates.js';

/** A CONNECT proxy on loopback that ends TLS itself and gives every request to `answer`. It forwards nothing. */
export async function startProxy(answer: (request: IncomingMessage, response: ServerResponse) => Promise<void>) {
  const { cert, key } = testCertificates();
  const inner = createTlsServer({ cert, key }, (request, response) => {
    answer(request, response).catch(() => response.destroy());
  });
  // Codex tries a WebSocket first, and takes this status for a reason to use HTTP.
  inner.on('upgrade', (_, socket) => socket.end('HTTP/1.1 426 Upgrade Required\r\ncontent-length: 0\r\n\r\n'));

  const tunnels = new Set<Duplex>();
  const proxy = createServer((_, response) => response.writeHead(403).end());
  proxy.on('connect', (_, socket) => {
    tunnels.add(socket.on('error', () => undefined));
    socket.write('HTTP/1.1 200 Connection Established\r\n\r\n');
    inner.emit('connection', socket);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`,
    async close() {
      const closed = once(proxy.close(), 'close');
      proxy.closeAllConnections();
      for (const socket of tunnels) socket.destroy();
      await closed;
    },
  };
}
