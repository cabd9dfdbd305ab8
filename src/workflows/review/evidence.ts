import { join } from 'node:path';
import * as z from 'zod';
import { messageOf } from '../../common/errors.js';
import { readJson, writePrivateFile } from '../../common/files.js';
import { runFile, runFolder } from '../../records/store.js';
import { Excerpt } from './types.js';

// The code as it was reviewed, redacted. It lies beside the result, since a calling model does not need it.

/** One excerpt for each finding, in the findings' order. */
type Excerpts = (Excerpt | null)[];

const StoredExcerpts = z.object({ version: z.literal(1), excerpts: z.array(Excerpt.nullable()) });

export function saveDiff(stateDir: string, runId: string, diff: string): void {
  writePrivateFile(runFile(stateDir, runId, 'patch'), diff);
}

export function saveExcerpts(stateDir: string, runId: string, excerpts: Excerpts): void {
  writePrivateFile(excerptsFile(stateDir, runId), JSON.stringify({ version: 1, excerpts }));
}

export function readExcerpts(stateDir: string, runId: string): Excerpts {
  return StoredExcerpts.safeParse(readJson(excerptsFile(stateDir, runId))).data?.excerpts ?? [];
}

function excerptsFile(stateDir: string, runId: string): string {
  return join(runFolder(stateDir, runId), 'excerpts.json');
}

export function unsavedCodeWarning(error: unknown): string {
  return `The reviewed code could not be saved, so a report will not show it: ${messageOf(error)}`;
}
