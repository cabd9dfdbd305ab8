// What CLIs and APIs have spent: one file of JSON lines for each day, written as spend is reported.
import { appendFileSync } from 'node:fs';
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
});
const LedgerEntry = z.discriminatedUnion('version', [
  /** One call to an API. */
  spend.extend({ version: z.literal(1), runId: z.undefined().optional() }),
  /** A run's total so far, which replaces its earlier entries. A reader of version 1 counts the run's record instead. */
  spend.extend({ version: z.literal(2), runId: z.string() }),
]);
export type LedgerEntry = z.infer<typeof LedgerEntry>;

type Spend = Pick<LedgerEntry, 'provider' | 'model' | 'usage'> & { runId?: string; at?: string };

/** Never throws: a full disk must not cost the answer that was just paid for. */
export function recordSpend(hub: Hub, { at = new Date().toISOString(), ...spent }: Spend): void {
  const folder = join(hub.settings.stateDir, 'usage');
  const version = spent.runId === undefined ? 1 : 2;
  const line = JSON.stringify({ version, at, ...spent, model: hub.redact(spent.model) });
  try {
    makePrivateDirectory(folder);
    // A single append keeps the lines of several hubs apart. The line break leads, so a torn line spoils no other.
    appendFileSync(join(folder, `${at.slice(0, 10)}.jsonl`), `\n${line}`, { mode: 0o600 });
    removeOldFiles(folder, hub.settings.keepDays);
  } catch (error) {
    hub.log(`A model call is missing from the spend ledger: ${messageOf(error)}`);
  }
}

/** One entry for each call and each run. */
export function readLedger(stateDir: string): LedgerEntry[] {
  const folder = join(stateDir, 'usage');
  const entries = listDirectory(folder)
    .flatMap((name) => (readText(join(folder, name)) ?? '').split('\n'))
    .flatMap((line) => LedgerEntry.safeParse(parseJson(line)).data ?? []);
  return [...new Map(entries.map((entry) => [entry.runId ?? entry, entry])).values()];
}
