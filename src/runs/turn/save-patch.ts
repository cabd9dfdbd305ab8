import { readFileSync, statSync } from 'node:fs';
import { messageOf } from '../../common/errors.js';
import { copyPrivateFile } from '../../common/files.js';
import { retryWhileDiskIsFull } from '../../common/retry.js';
import { runFile } from '../../records/store.js';
import type { Run } from './state.js';

const MAX_HELD_BYTES = 4 * 1024 * 1024;

/** Puts a patch into the run's record. The recorder holds one in memory until a full disk takes it, so a huge one goes past it. */
export async function savePatch({ hub, facts, recorder }: Run, patchFile: string): Promise<void> {
  try {
    if (statSync(patchFile).size <= MAX_HELD_BYTES) recorder.savePatch(readFileSync(patchFile));
    else
      await retryWhileDiskIsFull(() =>
        copyPrivateFile(patchFile, runFile(hub.settings.stateDir, facts.runId, 'patch')),
      );
  } catch (error) {
    facts.warnings.push(`The changes were made, but the run's record has no diff of them: ${messageOf(error)}`);
  }
}
