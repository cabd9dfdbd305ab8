// What CLIs and APIs have spent: one file of JSON lines for each day, written as spend is reported.
import { appendFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { messageOf } from '../../common/errors.js';
import { listDirectory, makePrivateDirectory, readText } from '../../common/files.js';
import { parseJson } from '../../common/json.js';
import { removeOldFiles } from '../../common/old-files.js';
import type { Hub } from '../../hub/hub.js';
import { usageSchema } from '../schemas.js';

const spend = z.object({
  /** When the call or the run began. */
  at: z.iso.datetime(),
  /** A CLI's name, or the provider of an API. */
  provider: z.string(),
  model: z.string(),
  usage: usageSchema.optional(),
  /** The top of the repository that a run worked in, or its directory outside one. */
  project: z.string().optional(),
  /** The member who took a run over. What the one before it had spent stays in that one's entry. */
  standIn: z.string().optional(),
});
const LedgerEntry = z.discriminatedUnion('version', [
  /** One call to an API. */
  spend.extend({ version: z.literal(1), runId: z.undefined().optional() }),
  /** A run's total so far, which replaces its earlier entries. A reader of version 1 counts the run's record instead. */
  spend.extend({ version: z.literal(2), runId: z.string() }),
]);
export type LedgerEntry = z.infer<typeof LedgerEntry>;

type Spend = Pick<LedgerEntry, 'provider' | 'model' | 'usage' | 'project' | 'standIn'> & {
  runId?: string;
  at?: string;
};

/** Never throws: a full disk must not cost the answer that was just paid for. */
export function recordSpend(hub: Hub, { at = new Date().toISOString(), ...spent }: Spend): void {
  const folder = join(hub.settings.stateDir, 'usage');
  const file = join(folder, `${at.slice(0, 10)}.jsonl`);
  const version = spent.runId === undefined ? 1 : 2;
  const line = JSON.stringify({ version, at, ...spent, model: hub.redact(spent.model) });
  try {
    makePrivateDirectory(folder);
    const isNewDay = !existsSync(file);
    // A single append keeps the lines of several hubs apart. The line break leads, so a torn line spoils no other.
    appendFileSync(file, `\n${line}`, { mode: 0o600 });
    if (isNewDay) removeOldFiles(folder, hub.settings.keepDays);
  } catch (error) {
    hub.log(`A model call is missing from the spend ledger: ${messageOf(error)}`);
  }
}

/** One entry for each call and each run that began at or after `since`, an ISO time. */
export function readLedger(stateDir: string, since = ''): LedgerEntry[] {
  const folder = join(stateDir, 'usage');
  const entries = listDirectory(folder)
    .filter((name) => name >= since.slice(0, 10))
    .flatMap((name) => (readText(join(folder, name)) ?? '').split('\n'))
    .flatMap((line) => LedgerEntry.safeParse(parseJson(line)).data ?? [])
    .filter(({ at }) => at >= since);
  const keyOf = (entry: LedgerEntry): unknown => (entry.runId ? `${entry.runId} ${entry.standIn ?? ''}` : entry);
  return [...new Map(entries.map((entry) => [keyOf(entry), entry])).values()];
}
