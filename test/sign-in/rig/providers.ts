import type { IncomingMessage, ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { namedEvent } from '../../../src/selftest/apis/model-api.js';
import { answerAsGoogle } from './google.js';
import { ACCOUNT, CLAUDE_SCOPES, FRESH_MS, type TokenServer } from './token-server.js';

const MODEL_PATH = /\/(?:responses|messages)$/;
const ACCOUNTS = {
  accounts: [
    { id: ACCOUNT, workspace_backend_origin: 'https://chatgpt.com', account_routing_override: 'NO_CONSTRAINT' },
  ],
};
const UNAUTHORIZED = { type: 'error', error: { type: 'authentication_error', message: 'The token has expired.' } };

/** What ChatGPT and Claude answer, with status 429, once a subscription's allowance is used up. */
function usageLimit(host: string): [Record<string, string>, unknown] {
  const resetsAt = Math.floor(Date.now() / 1000) + 3 * 3600;
  if (!host.includes('anthropic')) {
    const error = { type: 'usage_limit_reached', message: 'The usage limit has been reached', plan_type: 'plus' };
    return [{}, { error: { ...error, resets_at: resetsAt } }];
  }
  const headers = {
    'anthropic-ratelimit-unified-status': 'rejected',
    'anthropic-ratelimit-unified-representative-claim': 'five_hour',
    'anthropic-ratelimit-unified-reset': String(resetsAt),
  };
  const message = "This request would exceed your account's rate limit. Please try again later.";
  return [headers, { type: 'error', error: { type: 'rate_limit_error', message } }];
}

/** OpenAI, Anthropic and Google as a subscriber's CLI meets them. A model request with a valid token goes to `modelUrl`. */
export function serveProviders(tokens: TokenServer, modelUrl: string, seen: string[]) {
  return async (request: IncomingMessage, response: ServerResponse) => {
    const { host = '', authorization = '' } = request.headers;
    const { pathname } = new URL(request.url ?? '', modelUrl);
    const send = (status: number, json: unknown, headers = {}) =>
      void response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(json));
    const body = await text(request);
    seen.push(`${request.method} ${host}${pathname}`);

    if (host.includes('googleapis.com')) return answerAsGoogle({ tokens, modelUrl, request, body, response });
    if (/\/oauth2?\/token$/.test(pathname)) return send(...(await refresh(tokens, host, body)));
    if (pathname.endsWith('/accounts/check')) return send(200, ACCOUNTS);
    if (request.method !== 'POST' || !MODEL_PATH.test(pathname)) return send(404, {});
    if (!tokens.accepts(authorization.replace(/^Bearer /, ''))) return send(401, UNAUTHORIZED);
    if (tokens.account.isOverLimit) {
      const [headers, json] = usageLimit(host);
      return send(429, json, headers);
    }

    const reply = await fetch(modelUrl + pathname, { method: 'POST', body });
    response.writeHead(reply.status, Object.fromEntries(reply.headers));
    for await (const chunk of reply.body?.pipeThrough(new TextDecoderStream()) ?? []) response.write(withDeltas(chunk));
    response.end();
  };
}

async function refresh(tokens: TokenServer, host: string, body: string): Promise<[number, unknown]> {
  const fields = body.startsWith('{') ? JSON.parse(body) : Object.fromEntries(new URLSearchParams(body));
  const granted = await tokens.refresh(fields.refresh_token);
  if (!granted) {
    return host.includes('openai')
      ? [401, { error: { code: 'refresh_token_reused', message: 'The refresh token was already used.' } }]
      : [400, { error: 'invalid_grant', error_description: 'Refresh token not found or invalid' }];
  }
  const { access, refresh } = granted;
  const lifetime = { token_type: 'Bearer', expires_in: FRESH_MS / 1000, scope: CLAUDE_SCOPES.join(' ') };
  return [200, { id_token: access, access_token: access, refresh_token: refresh, ...lifetime }];
}

/** The scripted Responses API sends only finished items. OpenCode also needs each one's start, and text as a delta. */
function withDeltas(events: string) {
  return events.replace(/event: response\.output_item\.done\ndata: (.*)\n\n/g, (_, data: string) => {
    const done = JSON.parse(data).item;
    const item = { id: done.call_id, status: 'completed', ...done };
    const delta = item.content?.[0]?.text;
    return [
      namedEvent('response.output_item.added', { output_index: 0, item: { ...item, content: [] } }),
      delta === undefined ? '' : namedEvent('response.output_text.delta', { item_id: item.id, delta }),
      namedEvent('response.output_item.done', { output_index: 0, item }),
    ].join('');
  });
}
