import { isAlive, type ProcessId } from './process-table.js';

/** Nothing may be killed, unlocked or pruned on `unknown`. */
export type Liveness = 'alive' | 'dead' | 'unknown';

export function livenessOf(owner: ProcessId): Promise<Liveness> {
  return Promise.resolve(isAlive(owner) ? 'alive' : 'dead');
}
