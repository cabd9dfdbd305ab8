import { join } from 'node:path';
import { readJson, writePrivateFile } from '../../common/files.js';
import { asObject } from '../../common/json.js';
import { runFile, runFolder } from '../../records/store.js';
import type { Excerpt } from './types.js';

// The code as it was reviewed, redacted. It lies beside the result, since a calling model does not need it.

/** One for each finding, in their order. */
type Excerpts = (Excerpt | null)[];

const VERSION = 1;

export function saveEvidence(stateDir: string, runId: string, diff: string, excerpts: Excerpts): void {
  writePrivateFile(runFile(stateDir, runId, 'patch'), diff);
  writePrivateFile(excerptsFile(stateDir, runId), JSON.stringify({ version: VERSION, excerpts }));
}

export function readExcerpts(stateDir: string, runId: string): Excerpts {
  const stored = asObject(readJson(excerptsFile(stateDir, runId)));
  return stored.version === VERSION ? (stored.excerpts as Excerpts) : [];
}

function excerptsFile(stateDir: string, runId: string): string {
  return join(runFolder(stateDir, runId), 'excerpts.json');
}
