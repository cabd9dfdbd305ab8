import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { asObject, parseJson, type JsonObject } from '../common/json.js';
import type { HttpSettings } from '../config/http-settings.js';
import type { Hub } from '../hub/hub.js';
import { createServer } from '../server.js';
import { invalidJsonReply, readMessage } from '../tools/protocol/read-message.js';
import type { Exchange, Exchanges } from './exchanges.js';
import { refusalBody, type Refusal } from './refusal.js';

const SESSION_HEADER = 'mcp-session-id';
const BATCH: Refusal = { status: 400, message: 'Send one message per request: a batch would get around the limits.' };

export interface Endpoint {
  hub: Hub;
  settings: HttpSettings;
  exchanges: Exchanges;
}

/** Answers a request that the guards let through, in whichever protocol era it speaks. */
export async function handleMcpRequest(
  endpoint: Endpoint,
  incoming: IncomingMessage,
  outgoing: ServerResponse,
): Promise<void> {
  const { hub, settings, exchanges } = endpoint;
  const exchange = exchanges.begin(incoming, outgoing);
  const { signal } = exchange.cancel;
  const maxRequestBodySize = settings.maxBodyBytes;
  const mcp = createMcpHandler(() => createServer({ hub, transport: 'http', agentsAllowed: settings.agents, signal }), {
    // The stream's keep-alives hold a long call open through proxies, and show whether the client still reads.
    responseMode: 'sse',
    keepAliveMs: (settings.clientTimeoutSeconds * 1000) / 3,
    maxRequestBodySize,
  });

  async function fetch(request: Request): Promise<Response> {
    const body = await request.clone().text();
    const parsedBody = parseJson(body);
    const message = asObject(parsedBody);
    const isSubscription = message.method === 'subscriptions/listen';
    const refusal = Array.isArray(parsedBody) ? BATCH : isSubscription ? exchanges.subscribe(exchange) : undefined;
    if (refusal) return Response.json(refusalBody(refusal), refusal);
    // The SDK refuses these too, but without their id.
    const reply = parsedBody === undefined ? invalidJsonReply(body) : readMessage(parsedBody).reply;
    if (reply && reply.id !== null) return Response.json(reply, { status: 400 });

    if (isSubscription) signal.addEventListener('abort', () => void mcp.close());
    if (message.method === 'initialize') outgoing.setHeader(SESSION_HEADER, randomUUID());
    followCancellation(message, request.headers.get(SESSION_HEADER), exchange, exchanges);
    return mcp.fetch(request, { parsedBody });
  }

  await toNodeHandler({ fetch }, { maxRequestBodySize })(incoming, outgoing);
}

/**
 * A 2025 client cancels by a second request, which the SDK cannot match to the first. The session id, of which the hub
 * keeps no record, tells one client's request ids from another's.
 */
function followCancellation(message: JsonObject, session: string | null, own: Exchange, exchanges: Exchanges): void {
  if (session === null) return;
  const keyOf = (id: unknown): string | undefined =>
    typeof id === 'string' || typeof id === 'number' ? JSON.stringify([session, id]) : undefined;
  own.key = keyOf(message.id);
  const target = message.method === 'notifications/cancelled' && keyOf(asObject(message.params).requestId);
  if (target) exchanges.cancel(({ key }) => key === target);
}
