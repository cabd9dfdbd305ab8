import { Semaphore } from 'async-mutex';
import { HubError } from '../common/errors.js';

export interface SlotRequest {
  runId: string;
  signal: AbortSignal;
  timeoutMs: number;
  /** Called if no slot is free at once. */
  onWait: () => void;
}

/** Limits how many agents run at once. `acquire` resolves to the function that frees the slot. */
export interface Slots {
  readonly active: number;
  acquire(request: SlotRequest): Promise<() => void>;
}

export const MAX_WAITING_CALLS = 64;

/** The slots of one hub's foreground runs, first come, first served. */
export class ForegroundSlots implements Slots {
  readonly #size: number;
  readonly #semaphore: Semaphore;
  #waiting = 0;

  constructor(size: number) {
    this.#size = size;
    this.#semaphore = new Semaphore(size);
  }

  get active(): number {
    return this.#size - this.#semaphore.getValue();
  }

  async acquire({ signal, timeoutMs, onWait }: SlotRequest): Promise<() => void> {
    signal.throwIfAborted();
    if (!this.#semaphore.isLocked()) return (await this.#semaphore.acquire())[1];
    if (this.#waiting >= MAX_WAITING_CALLS) {
      throw new HubError('queue_full', `${MAX_WAITING_CALLS} calls are already waiting for a slot.`);
    }
    onWait();

    const granted = this.#semaphore.acquire().then(([, release]) => release);
    let leave = (): void => undefined;
    const left = new Promise<undefined>((resolve) => (leave = () => resolve(undefined)));
    const timer = setTimeout(leave, timeoutMs);
    signal.addEventListener('abort', leave);
    this.#waiting++;
    const release = await Promise.race([granted, left]);
    this.#waiting--;
    clearTimeout(timer);
    signal.removeEventListener('abort', leave);
    if (release) return release;

    // A semaphore cannot drop one waiter, so its turn is passed on when it comes.
    void granted.then((passOn) => passOn());
    signal.throwIfAborted();
    throw new HubError('queue_full', `No slot came free within ${timeoutMs / 1000} s.`);
  }
}
