import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { HubError, messageOf } from '../common/errors.js';
import { DEFAULT_PORTS, type HttpSettings } from '../config/http-settings.js';
import type { SettingProblem } from '../config/setting.js';
import type { Hub } from '../hub/hub.js';
import { STOP_SIGNALS } from '../process/shutdown.js';
import { Exchanges } from './exchanges.js';
import { exposureProblem, urlHost } from './exposure.js';
import type { Endpoint } from './mcp-endpoint.js';
import { createRouter } from './router.js';

const MAX_CONNECTIONS = 4096;
const SWEEP_MS = 250;

interface ListenerOptions {
  settings: HttpSettings;
  problems: SettingProblem[];
  besideStdio: boolean;
  shutdown: AbortSignal;
}

/** Starts the listener, or throws if its settings are wrong or would leave it open. */
export async function serveHttp(hub: Hub, options: ListenerOptions): Promise<void> {
  const { settings, problems, besideStdio, shutdown } = options;
  // A guard must never fall back to its default because its setting was mistyped.
  const complaint = problems.map(({ message }) => message).join(' ') || exposureProblem(settings)?.message;
  if (complaint) throw new HubError('invalid_setting', hub.redact(complaint));

  const endpoint = { hub, settings, exchanges: new Exchanges(settings.maxConcurrentRequests) };
  const timeoutMs = settings.clientTimeoutSeconds * 1000;
  const server = createServer(
    { requestTimeout: timeoutMs, headersTimeout: timeoutMs, connectionsCheckingInterval: 1000 },
    createRouter(endpoint, shutdown),
  );
  server.timeout = timeoutMs;
  server.maxConnections = MAX_CONNECTIONS;

  const port = settings.port ?? DEFAULT_PORTS[settings.transport === 'http' ? 'alone' : 'besideStdio'];
  try {
    await once(server.listen(port, settings.host), 'listening');
  } catch (error) {
    const message = `Cannot listen on ${urlHost(settings.host)}:${port}: ${messageOf(error)}.`;
    if (!besideStdio) throw new HubError('invalid_setting', message, 'Change ADVISOR_HTTP_PORT or ADVISOR_HTTP_HOST.');
    // Each window of a host starts its own hub, and only the first gets the port.
    hub.log(`${message} Serving stdio only.`);
    return;
  }

  server.on('error', (error) => hub.log(`The listener failed to accept a connection: ${error.message}`));
  if (shutdown.aborted) drain(server, endpoint);
  else shutdown.addEventListener('abort', () => drain(server, endpoint));
  const bound = server.address() as AddressInfo;
  hub.log(`Listening on http://${urlHost(bound.address)}:${bound.port}${settings.path}`);
}

/** Takes no new work, and lets the calls in progress finish. Those that outlast the wait are answered as cancelled. */
function drain(server: Server, { hub, settings, exchanges }: Endpoint): void {
  const cancelCalls = (): void => exchanges.cancel(() => true);
  setTimeout(cancelCalls, settings.drainSeconds * 1000).unref();
  for (const name of STOP_SIGNALS) process.on(name, cancelCalls);
  server.close();
  setInterval(() => {
    exchanges.cancel(({ isSubscription }) => isSubscription);
    if (exchanges.isEmpty()) server.closeAllConnections();
  }, SWEEP_MS).unref();
  hub.log(`Stopping. Calls in progress have ${settings.drainSeconds} s to finish.`);
}
