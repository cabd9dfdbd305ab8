import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { HubError } from '../common/errors.js';
import { dropDeadClaims, readClaims, stakeClaim } from './claims.js';
import type { SlotRequest, Slots } from './slots.js';

/** Each waiting job is a process, so the queue is kept short. */
export const MAX_WAITING_JOBS = 32;
const POLL_MS = 250;

/** The slots of background runs, shared by all hubs: the oldest live claims hold them. */
export class JobSlots implements Slots {
  readonly #folder: string;
  readonly #size: number;

  constructor(stateDir: string, size: number) {
    this.#folder = join(stateDir, 'job-slots');
    this.#size = size;
  }

  get active(): number {
    return Math.min(readClaims(this.#folder).length, this.#size);
  }

  /** The wait needs no limit of its own: every run ahead has a deadline. */
  async acquire({ runId, signal, onWait }: SlotRequest): Promise<() => void> {
    const release = await stakeClaim(this.#folder, { runId, subject: 'job' }, (others) => {
      if (others.length < this.#size + MAX_WAITING_JOBS) return;
      throw new HubError('queue_full', `${MAX_WAITING_JOBS} jobs are already waiting for a slot.`);
    });
    const mustWait = (): boolean => readClaims(this.#folder).findIndex((claim) => claim.runId === runId) >= this.#size;
    try {
      if (mustWait()) onWait();
      while (mustWait()) {
        await sleep(POLL_MS, undefined, { signal });
        await dropDeadClaims(this.#folder);
      }
      return release;
    } catch (error) {
      release();
      throw error;
    }
  }
}
