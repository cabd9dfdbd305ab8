import { request, type IncomingHttpHeaders } from 'node:http';
import { connect } from 'node:net';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { onTestFinished, vi } from 'vitest';
import type { Env } from '../../src/config/setting.js';
import type { Workbench } from '../support/workbench.js';

export const TOKEN = 'listener-test-0123456789';
export const PING = { jsonrpc: '2.0', id: 1, method: 'ping' };
export const DELEGATE = { name: 'delegate', arguments: { mode: 'explain', input: 'Why?' } };
export const HEADERS = {
  authorization: `Bearer ${TOKEN}`,
  'content-type': 'application/json',
  accept: 'application/json, text/event-stream',
};

export const eventually = <Value>(check: () => Value | Promise<Value>) => vi.waitFor(check, { timeout: 30_000 });

export const listeningUrl = (log: () => string) =>
  eventually(() => new URL(/Listening on (\S+)/.exec(log())?.[1] ?? `not listening: ${log()}`.replace(':', '')));

/** The built hub on a free loopback port, with `delegate` answered by the scripted model. Its stdin ends at once. */
export async function startListener(bench: Workbench, env: Env = {}) {
  const child = bench.cli([], {
    env: {
      ADVISOR_TRANSPORT: 'http',
      ADVISOR_HTTP_PORT: '0',
      ADVISOR_HTTP_TOKEN: TOKEN,
      ADVISOR_HTTP_DRAIN_SECONDS: '0',
      DELEGATE_PROVIDER: 'openai_compat',
      DELEGATE_BASE_URL: bench.model.url,
      DELEGATE_MODEL: 'scripted',
      ...env,
    },
  });
  let log = '';
  child.stderr.on('data', (chunk) => (log += chunk));
  const url = await listeningUrl(() => log);
  return {
    url,
    child,
    log: () => log,
    send: (options: SendOptions = {}) => send(url, options),
    connect: (era?: 'legacy' | 'modern', path?: string) => connectClient(new URL(path ?? url, url), era),
    /** Writes raw bytes, and leaves the connection open. */
    async open(bytes: string) {
      const socket = connect(Number(url.port), url.hostname).on('error', () => undefined);
      onTestFinished(() => void socket.destroy());
      await once(socket, 'connect');
      socket.write(bytes);
      return socket;
    },
  };
}

interface SendOptions {
  method?: string;
  path?: string;
  headers?: Record<string, string | undefined>;
  body?: unknown;
}

export function send(url: URL, { method = 'POST', path = url.pathname, headers, body = PING }: SendOptions = {}) {
  const sent = Object.fromEntries(Object.entries({ ...HEADERS, ...headers }).filter(([, value]) => value));
  return new Promise<{ status?: number; headers: IncomingHttpHeaders; body: string }>((resolve, reject) => {
    request(url, { method, path, headers: sent, agent: false }, (response) => {
      text(response).then((body) => resolve({ status: response.statusCode, headers: response.headers, body }), reject);
    })
      .on('error', reject)
      .end(method !== 'POST' ? undefined : typeof body === 'string' ? body : JSON.stringify(body));
  });
}

export function rawRequest(message: object) {
  const body = JSON.stringify(message);
  const headers = Object.entries({ host: 'localhost', ...HEADERS, 'content-length': body.length });
  return `POST /mcp HTTP/1.1\r\n${headers.map(([name, value]) => `${name}: ${value}\r\n`).join('')}\r\n${body}`;
}

export async function connectClient(url: URL, era = 'legacy') {
  const client = new Client(
    { name: 'test', version: '1' },
    era === 'modern' ? { versionNegotiation: { mode: 'auto' } } : {},
  );
  await client.connect(new StreamableHTTPClientTransport(url, { authProvider: { token: async () => TOKEN } }));
  onTestFinished(() => client.close());
  return client;
}
