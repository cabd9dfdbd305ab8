import { setAwakeTimer, startStopwatch, type AwakeTimer } from '../common/awake-time.js';

/** A workflow's time limit. It stands still while a member waits for a slot, since queue time is not run time. */
export class Deadline {
  readonly #onChange: (deadline: string | undefined) => void;
  readonly #onReached: () => void;
  #leftMs: number;
  #elapsedMs = startStopwatch();
  #timer: AwakeTimer | undefined;
  #pauses = 0;

  /** `onChange` gets the time of day at which it will be reached, or undefined while it stands still. */
  constructor(limitMs: number, onChange: (deadline: string | undefined) => void, onReached: () => void) {
    this.#leftMs = limitMs;
    this.#onChange = onChange;
    this.#onReached = onReached;
    this.#start();
  }

  /** Returns the function that ends this pause. */
  pause(): () => void {
    if (this.#pauses++ === 0) {
      this.#timer?.clear();
      this.#leftMs -= this.#elapsedMs();
      this.#onChange(undefined);
    }
    return () => {
      if (--this.#pauses === 0) this.#start();
    };
  }

  /** Stops the timer for good, even if a pause ends later. */
  clear(): void {
    this.#pauses++;
    this.#timer?.clear();
  }

  #start(): void {
    this.#elapsedMs = startStopwatch();
    this.#timer = setAwakeTimer(this.#onReached, Math.max(this.#leftMs, 0));
    this.#onChange(new Date(Date.now() + this.#leftMs).toISOString());
  }
}
