import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Refusal } from './refusal.js';

const MAX_SUBSCRIPTIONS = 256;

/** One request and its response, from the concurrency guard until either side is done. */
export interface Exchange {
  /** Aborting it stops the call. */
  cancel: AbortController;
  /** A subscription stays open as long as its client does and costs next to nothing, so it holds no slot. */
  isSubscription: boolean;
  /** What a later cancellation calls it. */
  key?: string;
}

/** The exchanges in progress: the concurrency guard, and what a shutdown waits for. */
export class Exchanges {
  private readonly open = new Set<Exchange>();

  constructor(private readonly slots: number) {}

  checkRoom(): Refusal | undefined {
    if (this.count(false) < this.slots) return undefined;
    return busy(`${this.slots} requests are in progress (ADVISOR_HTTP_MAX_CONCURRENT_REQUESTS).`);
  }

  begin({ socket }: IncomingMessage, response: ServerResponse): Exchange {
    const exchange: Exchange = { cancel: new AbortController(), isSubscription: false };
    const end = (): void => {
      socket.off('close', end);
      this.open.delete(exchange);
      exchange.cancel.abort();
    };
    this.open.add(exchange);
    response.once('close', end);
    // A response that waits behind another on its connection is never told that the client has gone.
    socket.once('close', end);
    return exchange;
  }

  subscribe(exchange: Exchange): Refusal | undefined {
    if (this.count(true) >= MAX_SUBSCRIPTIONS) return busy(`${MAX_SUBSCRIPTIONS} subscriptions are open.`);
    exchange.isSubscription = true;
    return undefined;
  }

  cancel(matches: (exchange: Exchange) => boolean): void {
    for (const exchange of this.open) if (matches(exchange)) exchange.cancel.abort();
  }

  isEmpty(): boolean {
    return this.open.size === 0;
  }

  private count(subscriptions: boolean): number {
    return [...this.open].filter(({ isSubscription }) => isSubscription === subscriptions).length;
  }
}

export function busy(reason: string): Refusal {
  return { status: 503, message: `${reason} Try again shortly.`, headers: { 'retry-after': '1' } };
}
