import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { HubError } from '../common/errors.js';
import { watchHeartbeat } from '../process/heartbeat.js';
import { claimFile, dropDeadClaims, readClaims, stakeClaim, unverifiedHint, type Claim } from './claims.js';
import type { SlotRequest, Slots } from './slots.js';

/** Each waiting job is a process, so the queue is kept short. */
export const MAX_WAITING_JOBS = 32;
const POLL_MS = 250;
/** How long holders that cannot be verified may show no heartbeat until a job stops waiting for them. */
const MAX_SILENCE_MS = 30_000;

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

  /** A live run ahead has a deadline, so the wait is limited only where no holder shows a sign of life. */
  async acquire({ runId, signal, timeoutMs, onWait }: SlotRequest): Promise<() => void> {
    const release = await stakeClaim(this.#folder, { runId, subject: 'job' }, (others, unverified) => {
      if (others.length < this.#size + MAX_WAITING_JOBS) return;
      const hint = unverified.length > 0 ? unverifiedHint(this.#folder, unverified.slice(0, this.#size)) : undefined;
      throw new HubError('queue_full', `${MAX_WAITING_JOBS} jobs are already waiting for a slot.`, hint);
    });
    const mustWait = (): boolean => readClaims(this.#folder).findIndex((claim) => claim.runId === runId) >= this.#size;
    const silenceOf = this.#watchSilence();
    try {
      if (mustWait()) onWait();
      while (mustWait()) {
        await sleep(POLL_MS, undefined, { signal });
        const silent = (await dropDeadClaims(this.#folder)).filter(
          (claim) => silenceOf(claim) >= Math.min(timeoutMs, MAX_SILENCE_MS),
        );
        if (silent.length >= this.#size) this.#refuseIfHeldBy(silent);
      }
      return release;
    } catch (error) {
      release();
      throw error;
    }
  }

  #watchSilence(): (claim: Claim) => number {
    const watches = new Map<string, () => number>();
    return ({ runId }) => {
      const silentMs = watches.get(runId) ?? watchHeartbeat(claimFile(this.#folder, runId));
      watches.set(runId, silentMs);
      return silentMs();
    };
  }

  #refuseIfHeldBy(silent: Claim[]): void {
    const holders = readClaims(this.#folder).slice(0, this.#size);
    if (!holders.every(({ runId }) => silent.some((claim) => claim.runId === runId))) return;
    const message = 'Every job slot is held by a run that shows no sign of life.';
    throw new HubError('queue_full', message, unverifiedHint(this.#folder, holders));
  }
}
