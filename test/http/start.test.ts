import { expect, test } from 'vitest';
import { HTTP_SETTINGS } from '../../src/config/http-settings.js';
import { readSettings } from '../../src/config/setting.js';
import { exposureProblem } from '../../src/http/exposure.js';
import { has } from '../support/capabilities.js';
import { createWorkbench } from '../support/workbench.js';
import { connectClient, eventually, listeningUrl, PING, send, startListener, TOKEN } from './listener.js';

test('it refuses to start open or with a mistyped setting, and names the setting', async () => {
  const bench = await createWorkbench();
  const open = { ADVISOR_HTTP_ALLOW_UNAUTHENTICATED_LOOPBACK: 'true' };
  const cases = [
    [{ ADVISOR_TRANSPORT: 'HTTP' }, 'ADVISOR_HTTP_TOKEN'],
    [{ MCP_HTTP: 'TRUE' }, 'ADVISOR_HTTP_TOKEN'],
    [{ MCP_HTTP: '1', ...open, ADVISOR_HTTP_TOKEN: 'tiny-one' }, 'ADVISOR_HTTP_TOKEN is not valid'],
    [{ MCP_HTTP: '1', ...open, ADVISOR_HTTP_MAX_BODY_BYTES: '1MB' }, 'ADVISOR_HTTP_MAX_BODY_BYTES="1MB"'],
    [{ MCP_HTTP: '1', ...open, ADVISOR_HTTP_ALLOWED_ORIGINS: '*' }, 'ADVISOR_HTTP_ALLOWED_ORIGINS'],
    [{ MCP_STDIO: 'false' }, 'MCP_STDIO'],
  ] as const;
  for (const [env, named] of cases) {
    const { exitCode, stdout, stderr } = await bench.cli([], { env: { MCP_HTTP_PORT: '0', ...env } });
    expect({ exitCode, stdout, stderr }).toEqual({ exitCode: 1, stdout: '', stderr: expect.stringContaining(named) });
    expect(stderr).not.toContain('tiny-one');
  }
});

test('the switch for no token holds on loopback alone', () => {
  const problem = (host: string, env = {}) => {
    const typed = { ADVISOR_HTTP_HOST: host, ADVISOR_HTTP_ALLOW_UNAUTHENTICATED_LOOPBACK: 'true', ...env };
    return exposureProblem(readSettings(HTTP_SETTINGS, typed).values);
  };
  for (const host of ['127.0.0.1', '127.8.0.1', 'LocalHost', '::1', '[::1]']) expect(problem(host)).toBeUndefined();
  for (const host of ['0.0.0.0', '::', '0', '192.0.2.1', '127.0.0.1.example', 'localhost.example']) {
    expect(problem(host)?.name).toBe('ADVISOR_HTTP_TOKEN');
    expect(problem(host, { ADVISOR_HTTP_TOKEN: TOKEN })).toBeUndefined();
  }
});

test('an env file with a BOM, CRLF, export and quotes starts the same listener', async () => {
  const bench = await createWorkbench();
  const lines = [
    'export ADVISOR_TRANSPORT="HTTP"',
    'ADVISOR_HTTP_PORT = 0 # free',
    `ADVISOR_HTTP_TOKEN='${TOKEN}'`,
    '',
  ];
  const child = bench.cli(['--env-file', bench.write('../hub.env', `\ufeff${lines.join('\r\n')}`)]);
  let log = '';
  child.stderr.on('data', (chunk) => (log += chunk));
  expect((await send(await listeningUrl(() => log))).status).toBe(200);
});

test('ADVISOR_TRANSPORT=http turns stdio off; MCP_HTTP keeps it, and outlives its end', async () => {
  const bench = await createWorkbench();
  const env = { ADVISOR_HTTP_TOKEN: TOKEN, MCP_HTTP_PORT: '0' };
  for (const [more, onStdio] of [
    [{ ADVISOR_TRANSPORT: 'http' }, false],
    [{ MCP_HTTP: 'true', MCP_STDIO: 'false' }, false],
    [{ MCP_HTTP: 'true' }, true],
  ] as const) {
    const child = bench.cli([], { env: { ...env, ...more }, input: `${JSON.stringify(PING)}\n` });
    let log = '';
    child.stderr.on('data', (chunk) => (log += chunk));
    let replies = '';
    child.stdout.on('data', (chunk) => (replies += chunk));
    const client = await connectClient(await listeningUrl(() => log));
    expect((await client.listTools()).tools.length).toBeGreaterThan(0);
    // Without signals the hub cannot finish a reply that is under way.
    if (onStdio) await eventually(() => expect(replies).toContain('"result"'));
    child.kill();
    const { exitCode, stdout } = await child;
    expect([exitCode, stdout.includes('"result"')]).toEqual([has.signals ? 0 : undefined, onStdio]);
  }
});

test('a taken port stops a lone listener, and leaves stdio serving beside one', async () => {
  const bench = await createWorkbench();
  const { url } = await startListener(bench);
  const env = { ADVISOR_HTTP_TOKEN: TOKEN, MCP_HTTP_PORT: url.port };
  const alone = await bench.cli([], { env: { ...env, ADVISOR_TRANSPORT: 'http' } });
  expect([alone.exitCode, alone.stderr]).toEqual([1, expect.stringContaining('EADDRINUSE')]);

  const beside = await bench.startHub({ ...env, MCP_HTTP: 'true' });
  expect((await beside.client.listTools()).tools.length).toBeGreaterThan(0);
  await eventually(() => expect(beside.stderr()).toContain('Serving stdio only'));
});
