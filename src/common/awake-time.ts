// The wall clock jumps, and on macOS and Windows the monotonic clock runs on while the machine sleeps. A wait that
// ends in killing or unlocking something must count neither, so it counts only the time that this process saw pass.

const STEP_MS = 1000;
/** A longer gap between two readings is a sleep or a freeze, of which only this much counts. */
const MAX_GAP_MS = 2 * STEP_MS;

/** Gives the milliseconds since it was started. It must be read about once a second, or more often. */
export function startStopwatch(): () => number {
  let readAt = performance.now();
  let totalMs = 0;
  return () => {
    const now = performance.now();
    totalMs += Math.min(now - readAt, MAX_GAP_MS);
    readAt = now;
    return totalMs;
  };
}

export interface AwakeTimer {
  /** Begins the wait anew. */
  restart(): void;
  clear(): void;
}

/** Like `setTimeout`, for time in which this process was awake. */
export function setAwakeTimer(onEnd: () => void, delayMs: number): AwakeTimer {
  const elapsedMs = startStopwatch();
  let endsAt = delayMs;
  let timer = setTimeout(step, Math.min(delayMs, STEP_MS));
  function step(): void {
    const leftMs = endsAt - elapsedMs();
    if (leftMs > 0) timer = setTimeout(step, Math.min(leftMs, STEP_MS));
    else onEnd();
  }
  return {
    restart: () => void (endsAt = elapsedMs() + delayMs),
    clear: () => clearTimeout(timer),
  };
}
