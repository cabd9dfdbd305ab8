import { join } from 'node:path';
import { HubError } from '../common/errors.js';
import { isInside } from '../common/paths.js';
import { takeClaim, unverifiedHint } from './claims.js';

/** Locks `directory`, all below it and all above it against other writers in any hub. It never waits for one. */
export function lockDirectory(stateDir: string, directory: string, runId: string): Promise<() => void> {
  const folder = join(stateDir, 'locks');
  return takeClaim(folder, { runId, subject: directory }, (others, unverified) => {
    const holder = others.find(({ subject }) => isInside(subject, directory) || isInside(directory, subject));
    if (!holder) return;
    const hint = unverified.some((claim) => claim.runId === holder.runId)
      ? unverifiedHint(folder, [holder])
      : undefined;
    throw new HubError('write_lock_conflict', `Run ${holder.runId} is writing in ${holder.subject}.`, hint);
  });
}
