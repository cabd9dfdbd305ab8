import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

export interface StubRequest {
  path: string;
  headers: IncomingHttpHeaders;
  body: any;
  /** Every message of the request, joined. */
  said: string;
}

export interface StubReply {
  status?: number;
  headers?: Record<string, string>;
  /** Sent as JSON unless it is a string. */
  body?: unknown;
  /** Takes the response over, to hang or to break it off. */
  raw?: (response: ServerResponse) => void;
}

type Responder = StubReply | ((request: StubRequest) => StubReply | Promise<StubReply>);

export const ADVICE = {
  verdict: 'revise',
  summary: 'Scripted advice.',
  confidence: 'high',
  recommendations: ['Add an index.'],
  risks: [],
  checks: ['Run the query plan.'],
  openQuestions: [],
};

/** A model API on loopback that can also reply in ways that no well-behaved mock does. The last reply repeats. */
export async function startStub(...initial: Responder[]) {
  const requests: StubRequest[] = [];
  let queue = initial;
  const server = createServer(async (incoming, response) => {
    const body = JSON.parse((await text(incoming)) || '{}');
    const said = (body.messages ?? []).map((message: any) => message.content).join('\n');
    const request = { path: incoming.url!, headers: incoming.headers, body, said };
    requests.push(request);
    const next = queue.length > 1 ? queue.shift()! : queue[0];
    const reply = typeof next === 'function' ? await next(request) : next;
    if (reply.raw) return reply.raw(response);
    response.writeHead(reply.status ?? 200, { 'content-type': 'application/json', ...reply.headers });
    response.end(typeof reply.body === 'string' ? reply.body : JSON.stringify(reply.body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    /** Sets the next replies, and forgets the requests so far. */
    play(...replies: Responder[]) {
      queue = replies;
      requests.length = 0;
    },
  };
}

export function completion(content: unknown, { finish = 'stop', cost, message }: any = {}): StubReply {
  const choices = [{ message: { role: 'assistant', content, ...message }, finish_reason: finish }];
  return { body: { choices, usage: { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15, cost } } };
}

export function ollamaReply(content: string, fields: object = {}): StubReply {
  return {
    body: { message: { content }, done: true, done_reason: 'stop', prompt_eval_count: 7, eval_count: 3, ...fields },
  };
}

export function failure(status: number, error: unknown, headers?: Record<string, string>): StubReply {
  return { status, body: { error }, headers };
}

export const adviceReply = (fields: object = {}) => completion(JSON.stringify({ ...ADVICE, ...fields }));

/** A made-up key, in pieces so that no scanner takes this file for a leak. */
export const MADE_UP_KEY = ['sk', 'proj', 'Zx81Qw73Er65Ty49Ui20OpAs'].join('-');
