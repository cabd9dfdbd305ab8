import type { Hub } from '../hub/hub.js';
import type { RunRecord } from '../records/types.js';
import { allRecords, findRun, isFoundById } from '../workflows/history/lookup.js';
import { chooseAmong, lastRun } from './last-run.js';
import { shortId } from './output.js';

/** Fewer characters than this would too easily name a run by mistake. */
const MIN_PART_CHARS = 4;

interface Lookup {
  /** What `last` means to the command. */
  last?: (hub: Hub) => Promise<RunRecord> | RunRecord;
  anywhere?: boolean;
}

export function isLast(typed: string): boolean {
  return typed.trim().toLowerCase() === 'last';
}

/** The whole id of the run that a person named. A command resolves it once, so a later run cannot take its place. */
export async function resolveRun(
  hub: Hub,
  typed: string,
  { last = lastRun, anywhere = false }: Lookup = {},
): Promise<string> {
  if (isLast(typed)) return (await last(hub)).runId;
  const part = typed.trim().toLowerCase();
  const hasPart = (runId: string): boolean =>
    part.length >= MIN_PART_CHARS &&
    (runId.startsWith(part) || runId.endsWith(part) || shortId(runId).startsWith(part));
  // A run without a directory is in no list, so only its own hint names it.
  const isNamed = (record: RunRecord): boolean =>
    record.cwd === undefined ? part.endsWith(shortId(record.runId)) : anywhere || isFoundById(hub, record);
  const matches = [...allRecords(hub.settings.stateDir, hasPart)].filter(isNamed);
  if (matches.length > 1)
    throw chooseAmong(`${matches.length} runs have an id that starts or ends with ${part}.`, matches);
  return (matches[0] ?? (await findRun(hub, typed, { anywhere }))).runId;
}
