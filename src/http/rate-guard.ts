import type { IncomingMessage } from 'node:http';
import { isIP } from 'node:net';
import { LRUCache } from 'lru-cache';
import type { Refusal } from './refusal.js';

const MINUTE_MS = 60_000;
export const MAX_TRACKED_CLIENTS = 10_000;

/** Counts each client's requests in the minute that begins with its first. Past the bound, the longest idle is forgotten. */
export function createRateGuard(requestsPerMinute: number): (client: string, now?: number) => Refusal | undefined {
  const minutes = new LRUCache<string, { endsAt: number; requests: number }>({ max: MAX_TRACKED_CLIENTS });
  return (client, now = performance.now()) => {
    const known = minutes.get(client);
    const minute = known && known.endsAt > now ? known : { endsAt: now + MINUTE_MS, requests: 0 };
    minutes.set(client, minute);
    if (++minute.requests <= requestsPerMinute) return undefined;
    const seconds = Math.ceil((minute.endsAt - now) / 1000);
    return {
      status: 429,
      message: `More than ${requestsPerMinute} requests in a minute (ADVISOR_HTTP_REQUESTS_PER_MINUTE). Try again in ${seconds} s.`,
      headers: { 'retry-after': String(seconds) },
    };
  };
}

export function clientAddress({ headers, socket }: IncomingMessage, trustProxy: boolean): string {
  // The proxy appends the last entry. The client can write all the others.
  const forwarded = String(headers['x-forwarded-for']).split(',').at(-1)?.trim() ?? '';
  return trustProxy && isIP(forwarded) ? forwarded : (socket.remoteAddress ?? '');
}
