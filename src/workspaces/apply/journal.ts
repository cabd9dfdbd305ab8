import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { listDirectory, readJson, writePrivateFile } from '../../common/files.js';
import { StoredStep } from './steps.js';

// A journal is written before the first change to a checkout, and renamed once all of its steps are done.
// Whoever finds an open one rolls it back, and whoever finds a committed one finishes it.

export const ApplyJournal = z.object({
  version: z.literal(1),
  id: z.string(),
  cwd: z.string(),
  steps: z.array(StoredStep),
  /**
   * The rest happens after the commit: folders that go if they are empty, deepest first, renames that change only a
   * name's case, and the hub's own files.
   */
  emptiedFolders: z.array(z.string()),
  move: z.array(z.object({ from: z.string(), to: z.string() })),
  remove: z.array(z.string()),
});
export type ApplyJournal = z.infer<typeof ApplyJournal>;

export type JournalState = 'open' | 'committed';

export function journalFile(stateDir: string, id: string, state: JournalState): string {
  return join(journalsFolder(stateDir), `${id}.${state}.json`);
}

function journalsFolder(stateDir: string): string {
  return join(stateDir, 'journals');
}

export function openJournal(stateDir: string, journal: ApplyJournal): void {
  writePrivateFile(journalFile(stateDir, journal.id, 'open'), JSON.stringify(ApplyJournal.parse(journal)), {
    flush: true,
  });
}

export function commitJournal(stateDir: string, id: string): void {
  renameSync(journalFile(stateDir, id, 'open'), journalFile(stateDir, id, 'committed'));
}

export function removeJournal(stateDir: string, id: string, state: JournalState): void {
  rmSync(journalFile(stateDir, id, state), { force: true });
}

/** A journal of a later version is left to the hub that wrote it. */
export function listJournals(stateDir: string): { journal: ApplyJournal; state: JournalState }[] {
  return listDirectory(journalsFolder(stateDir)).flatMap((name) => {
    const state = (['open', 'committed'] as const).find((each) => name.endsWith(`.${each}.json`));
    const journal = state && ApplyJournal.safeParse(readJson(join(journalsFolder(stateDir), name))).data;
    return state && journal ? { journal, state } : [];
  });
}
