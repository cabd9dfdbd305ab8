import { onTestFinished } from 'vitest';
import { DURATIONS, DURATIONS_VARIABLE, type Durations } from '../../src/common/durations.js';

/** The environment for a hub with shorter waits. Unless it is named, the wait from SIGTERM to SIGKILL is a second. */
export function shortened(durations: Partial<Durations> = {}) {
  return { [DURATIONS_VARIABLE]: JSON.stringify({ termGrace: 1000, ...durations }) };
}

/** The same for a hub in the test's own process. */
export function useDurations(durations: Partial<Durations>) {
  const before = { ...DURATIONS };
  Object.assign(DURATIONS, durations);
  onTestFinished(() => void Object.assign(DURATIONS, before));
}
