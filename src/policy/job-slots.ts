import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { HubError } from '../common/errors.js';
import { watchHeartbeat } from '../process/heartbeat.js';
import {
  claimFile,
  dropDeadClaims,
  readClaims,
  remainingClaims,
  takeClaim,
  unverifiedHint,
  type Claim,
} from './claims.js';
import type { SlotRequest, Slots } from './slots.js';

/** Each waiting job is a process, so the queue is kept short. */
export const MAX_WAITING_JOBS = 32;
/** Waking up is most of what a waiting job costs, so only those at the front of the queue do it often. */
const FRONT = { jobs: 4, pollMs: 250 };
const BACK_POLL_MS = 1000;
/** A holder is looked up only after it has missed a heartbeat. */
const SUSPECT_SILENCE_MS = 750;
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
  async acquire(request: SlotRequest): Promise<() => void> {
    let ahead: Claim[] = [];
    const release = await takeClaim(this.#folder, { runId: request.runId, subject: 'job' }, (others, unverified) => {
      ahead = others;
      if (others.length < this.#size + MAX_WAITING_JOBS) return;
      const hint = unverified.length > 0 ? unverifiedHint(this.#folder, unverified.slice(0, this.#size)) : undefined;
      throw new HubError('queue_full', `${MAX_WAITING_JOBS} jobs are already waiting for a slot.`, hint);
    });
    try {
      if (ahead.length >= this.#size) await this.#waitBehind(ahead, request);
      return release;
    } catch (error) {
      release();
      throw error;
    }
  }

  /** A new claim always goes to the back, so the claims ahead are read once and can only become fewer. */
  async #waitBehind(claims: Claim[], { signal, timeoutMs, onWait }: SlotRequest): Promise<void> {
    onWait();
    const silenceOf = this.#watchSilence();
    let ahead = claims;
    while (ahead.length >= this.#size) {
      await this.#checkHolders(ahead.slice(0, this.#size), silenceOf, timeoutMs);
      await sleep(ahead.length - this.#size < FRONT.jobs ? FRONT.pollMs : BACK_POLL_MS, undefined, { signal });
      ahead = remainingClaims(this.#folder, ahead);
    }
  }

  /** Frees the slots of dead holders, and throws if every holder is both unverified and silent for too long. */
  async #checkHolders(holders: Claim[], silenceOf: (claim: Claim) => number, timeoutMs: number): Promise<void> {
    const suspects = holders.filter((claim) => silenceOf(claim) >= SUSPECT_SILENCE_MS);
    if (suspects.length === 0) return;
    const unverified = await dropDeadClaims(this.#folder, suspects);
    const silent = unverified.filter((claim) => silenceOf(claim) >= Math.min(timeoutMs, MAX_SILENCE_MS));
    if (silent.length < holders.length) return;
    const message = 'Every job slot is held by a run that shows no sign of life.';
    throw new HubError('queue_full', message, unverifiedHint(this.#folder, holders));
  }

  #watchSilence(): (claim: Claim) => number {
    const watches = new Map<string, () => number>();
    return ({ runId }) => {
      const silentMs = watches.get(runId) ?? watchHeartbeat(claimFile(this.#folder, runId));
      watches.set(runId, silentMs);
      return silentMs();
    };
  }
}
