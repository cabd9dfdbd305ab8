import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Env } from './config/setting.js';
import { watchForShutdown } from './process/shutdown.js';
import { createHub } from './runs/hub.js';
import { createServer } from './server.js';

export function serve(env: Env): void {
  const hub = createHub(env);
  for (const { message } of hub.problems) hub.log(message);

  const shutdown = watchForShutdown();
  const { signal } = shutdown;
  const stdio = serveStdio(() => createServer({ hub, transport: 'stdio', agentsAllowed: true, signal }));
  signal.addEventListener('abort', () => void stdio.close());
  process.stdin.once('end', () => shutdown.abort());
}
