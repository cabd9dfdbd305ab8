import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import cors from 'cors';
import { messageOf } from '../common/errors.js';
import { busy } from './exchanges.js';
import { checkHostAndOrigin, isListedOrigin } from './host-guard.js';
import { handleMcpRequest, type Endpoint } from './mcp-endpoint.js';
import { clientAddress, createRateGuard } from './rate-guard.js';
import { refuse, sendJson, type Refusal } from './refusal.js';
import { checkToken } from './token-guard.js';

const POST_ONLY: Refusal = {
  status: 405,
  message: 'Streamable HTTP is served by POST alone.',
  headers: { allow: 'POST' },
};
const SHUTTING_DOWN = busy('The hub is shutting down.');

/** Puts each request through the guards in order: Host and Origin, token, rate, concurrency, and last the body's size. */
export function createRouter(endpoint: Endpoint, shutdown: AbortSignal): RequestListener {
  const { hub, settings, exchanges } = endpoint;
  const checkRate = createRateGuard(settings.requestsPerMinute);
  const notFound: Refusal = { status: 404, message: `The MCP endpoint is ${settings.path}.` };
  const allowListedOrigins = cors({
    origin: (origin, decide) => decide(null, isListedOrigin(origin, settings.allowedOrigins)),
    methods: ['GET', 'POST', 'DELETE'],
    exposedHeaders: ['mcp-session-id', 'retry-after', 'www-authenticate'],
    maxAge: 600,
  });

  function checkGuards(request: IncomingMessage, path: string): Refusal | undefined {
    return (
      checkToken(request.headers.authorization, settings.token) ??
      (path === settings.path || path === '/sse' ? undefined : notFound) ??
      (request.method === 'POST' ? undefined : POST_ONLY) ??
      checkRate(clientAddress(request, settings.trustProxy)) ??
      exchanges.checkRoom()
    );
  }

  function route(request: IncomingMessage, response: ServerResponse): void {
    const path = request.url?.split('?')[0]?.replace(/(?<=.)\/$/, '') ?? '';
    const isHealthCheck = path === '/healthz';
    const refusal = shutdown.aborted ? SHUTTING_DOWN : isHealthCheck ? undefined : checkGuards(request, path);
    if (refusal) refuse(response, refusal);
    else if (isHealthCheck) sendJson(response, 200, { ok: true });
    else
      handleMcpRequest(endpoint, request, response).catch((error: unknown) => {
        hub.log(`An HTTP request failed: ${messageOf(error)}`);
        response.destroy();
      });
  }

  return (request, response) => {
    const refusal = checkHostAndOrigin(request.headers, settings);
    if (refusal) refuse(response, refusal);
    // A browser's preflight carries no token, so it is answered here.
    else allowListedOrigins(request, response, () => route(request, response));
  };
}
