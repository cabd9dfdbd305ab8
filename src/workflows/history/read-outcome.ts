import { readJson } from '../../common/files.js';
import { asObject } from '../../common/json.js';
import { OUTCOME_VERSION, runFile } from '../../records/store.js';
import type { RunRecord } from '../../records/types.js';
import { Outcome } from '../registry.js';
import { upgradeResult } from './upgrade-result.js';

/** Undefined for an outcome that is missing, damaged or of a later version. */
export function readOutcome(stateDir: string, { runId, kind }: RunRecord): Outcome | undefined {
  const { version, ...stored } = asObject(readJson(runFile(stateDir, runId, 'result')));
  if (version === undefined) return Outcome.safeParse(upgradeResult(kind, stored)).data;
  return version === OUTCOME_VERSION ? Outcome.safeParse(stored).data : undefined;
}
