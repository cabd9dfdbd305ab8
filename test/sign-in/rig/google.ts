import type { IncomingMessage, ServerResponse } from 'node:http';
import { FRESH_MS, type TokenServer } from './token-server.js';

const PROJECT = 'made-up-project';
const RESET_SECONDS = 3 * 3600 + 5 * 60;
const UNAUTHENTICATED = {
  error: { code: 401, status: 'UNAUTHENTICATED', message: 'Request had invalid authentication credentials.' },
};
/** What Code Assist answers once an account's allowance for a model is used up. */
const QUOTA_EXHAUSTED = {
  error: {
    code: 429,
    status: 'RESOURCE_EXHAUSTED',
    message: 'You have exhausted your capacity on this model. Your quota will reset after 3h5m0s.',
    details: [
      {
        '@type': 'type.googleapis.com/google.rpc.ErrorInfo',
        reason: 'QUOTA_EXHAUSTED',
        domain: 'cloudcode-pa.googleapis.com',
      },
      { '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: `${RESET_SECONDS}s` },
    ],
  },
};

interface Exchange {
  tokens: TokenServer;
  modelUrl: string;
  request: IncomingMessage;
  body: string;
  response: ServerResponse;
}

/** Google's token server, Code Assist, Vertex AI and the Gemini API. An access token also serves as an API key. */
export async function answerAsGoogle({ tokens, modelUrl, request, body, response }: Exchange) {
  const { pathname } = new URL(request.url ?? '', modelUrl);
  const send = (status: number, json: unknown) =>
    void response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(json));

  if (pathname === '/token') {
    const granted = await tokens.refresh(new URLSearchParams(body).get('refresh_token') ?? '', { reusable: true });
    if (!granted) return send(400, { error: 'invalid_grant', error_description: 'Token has been expired or revoked.' });
    return send(200, {
      access_token: granted.access,
      token_type: 'Bearer',
      expires_in: FRESH_MS / 1000,
    });
  }
  const { authorization = '', 'x-goog-api-key': key } = request.headers;
  if (!tokens.accepts(String(key ?? authorization.replace(/^Bearer /, '')))) return send(401, UNAUTHENTICATED);
  if (pathname === '/tokeninfo') return send(200, { expires_in: FRESH_MS / 1000, scope: 'email' });
  if (pathname.endsWith('/userinfo')) return send(200, { email: 'user@example.invalid' });
  if (pathname.endsWith(':loadCodeAssist'))
    return send(200, { currentTier: { id: 'standard-tier' }, cloudaicompanionProject: PROJECT });
  if (!/generateContent$/i.test(pathname)) return send(200, {});
  if (tokens.account.isOverLimit) return send(429, QUOTA_EXHAUSTED);

  // Code Assist wraps the Gemini API's request and each part of its reply.
  const wrapped = pathname.startsWith('/v1internal') ? JSON.parse(body) : undefined;
  const path = wrapped ? `/models/${wrapped.model}:${pathname.split(':')[1]}` : pathname;
  const reply = await fetch(modelUrl + path, {
    method: 'POST',
    body: wrapped ? JSON.stringify(wrapped.request) : body,
  });
  response.writeHead(reply.status, { 'content-type': reply.headers.get('content-type') ?? '' });
  for await (const chunk of reply.body?.pipeThrough(new TextDecoderStream()) ?? [])
    response.write(wrapped && reply.ok ? chunk.replace(/^(data: )?(\{.*)$/gm, '$1{"response":$2}') : chunk);
  response.end();
}
