import { join } from 'node:path';
import { readJson, writePrivateFile } from '../common/files.js';
import { asObject } from '../common/json.js';
import { runFolder } from '../runs/records/store.js';
import type { Excerpt } from './types.js';

/** The code as it was reviewed, redacted. It lies beside the result, since the page needs it and a calling model does not. */
export interface Evidence {
  diff: string;
  /** One for each finding, in their order. */
  excerpts: (Excerpt | null)[];
}

const VERSION = 1;

export function saveEvidence(stateDir: string, runId: string, evidence: Evidence): void {
  writePrivateFile(evidenceFile(stateDir, runId), JSON.stringify({ version: VERSION, ...evidence }));
}

export function readEvidence(stateDir: string, runId: string): Evidence | undefined {
  const stored = asObject(readJson(evidenceFile(stateDir, runId)));
  return stored.version === VERSION ? (stored as unknown as Evidence) : undefined;
}

function evidenceFile(stateDir: string, runId: string): string {
  return join(runFolder(stateDir, runId), 'reviewed-code.json');
}
