import type { ServerResponse } from 'node:http';

/** The code that MCP's SDKs use for an error of the transport. */
const TRANSPORT_ERROR = -32000;

export interface Refusal {
  status: number;
  message: string;
  headers?: Record<string, string>;
}

export function refusalBody({ message }: Refusal): object {
  return { jsonrpc: '2.0', error: { code: TRANSPORT_ERROR, message }, id: null };
}

export function refuse(response: ServerResponse, refusal: Refusal): void {
  sendJson(response, refusal.status, refusalBody(refusal), refusal.headers);
}

export function sendJson(response: ServerResponse, status: number, body: object, headers = {}): void {
  response.writeHead(status, { 'content-type': 'application/json', 'cache-control': 'no-store', ...headers });
  response.end(JSON.stringify(body));
}
