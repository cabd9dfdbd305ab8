import { setMaxListeners } from 'node:events';
import { join } from 'node:path';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { HubError, messageOf } from './common/errors.js';
import { listDirectory } from './common/files.js';
import { HTTP_SETTINGS, wantsListener } from './config/http-settings.js';
import { readSettings, type Env } from './config/setting.js';
import { createHub, logProblems, type Hub } from './hub/hub.js';
import { watchForShutdown } from './process/shutdown.js';
import { createServer } from './server.js';
import { StdioTransport } from './tools/protocol/stdio-transport.js';

/** Serves MCP on stdio, over HTTP, or both. */
export async function serve(env: Env): Promise<void> {
  const hub = createHub(env);
  const { values: settings, problems } = readSettings(HTTP_SETTINGS, env);
  const stdio = settings.stdio && settings.transport === 'stdio';
  logProblems(hub);
  recoverApplies(hub).catch((error: unknown) =>
    hub.log(`An interrupted apply was not cleared up: ${messageOf(error)}`),
  );

  if (wantsListener(settings)) {
    const { serveHttp } = await import('./http/serve-http.js');
    const { signal } = watchForShutdown(settings.drainSeconds * 1000);
    await serveHttp(hub, { settings, problems, besideStdio: stdio, shutdown: signal });
    if (!stdio) return;
    // The end of stdin ends the calls that came by it, and leaves the listener alone.
    const session = new AbortController();
    signal.addEventListener('abort', () => session.abort());
    serveOnStdio(hub, session);
    return;
  }

  for (const { message } of problems) hub.log(message);
  if (!stdio) throw new HubError('invalid_setting', 'MCP_STDIO is false and MCP_HTTP is not true: nothing to serve.');
  serveOnStdio(hub, watchForShutdown());
}

/** Closes the applies whose watchdog died with them, as in a power cut. Its code is loaded only if there is one. */
async function recoverApplies({ settings: { stateDir } }: Hub): Promise<void> {
  if (listDirectory(join(stateDir, 'journals')).length === 0) return;
  await (await import('./workspaces/apply/recover.js')).recoverJournals(stateDir);
}

function serveOnStdio(hub: Hub, session: AbortController): void {
  const { signal } = session;
  setMaxListeners(0, signal);
  if (process.stdin.isTTY)
    hub.log('Serving MCP on stdin, for a host. --help lists the commands, and Ctrl-C ends this.');
  const stdio = serveStdio(() => createServer({ hub, transport: 'stdio', agentsAllowed: true, signal }), {
    transport: new StdioTransport(),
  });
  signal.addEventListener('abort', () => void stdio.close());
  process.stdin.once('end', () => session.abort());
}
