import { setTimeout as sleep } from 'node:timers/promises';
import type { Hub } from '../../hub/hub.js';
import { isActive, newRunId, readRecord } from '../../records/store.js';
import type { RunRecord } from '../../records/types.js';
import { visibleRecords } from '../../workflows/history/lookup.js';
import { withTrueStatus } from '../../workflows/history/recover.js';
import { elapsedOf } from '../../workflows/history/views.js';
import { formatClock } from '../clock.js';
import { table } from '../columns.js';
import { canRedraw, LiveLines } from '../live-lines.js';
import { paint, plain, print, shownId, withShownIds } from '../output.js';
import { paintStatus } from '../print-result.js';
import { shortenActivity } from '../shorten-activity.js';

const POLL_MS = 500;
/** How long after its id was made a run's record may first appear. */
const APPEARS_WITHIN_MS = 60_000;
const KEPT_ENDED = 5;

/** Shows all that runs, and below it what ended meanwhile. A pipe gets a new table whenever a status changes. */
export async function watchRuns(hub: Hub, signal: AbortSignal): Promise<void> {
  const live = new LiveLines(process.stdout);
  const startId = newRunId();
  let watched = new Set<string>();
  let oldestId = '';
  let printed: string | undefined;
  // Only a write shows that the reader of a pipe has gone.
  let isRead = true;
  process.stdout.once('error', () => (isRead = false));
  const goesOn = (): boolean => isRead && !signal.aborted;
  while (goesOn()) {
    const nextOldestId = newRunId(new Date(Date.now() - APPEARS_WITHIN_MS));
    const stored = [...visibleRecords(hub, (runId) => runId >= oldestId || watched.has(runId))].filter(
      ({ runId, parentId, status }) => !parentId && (isActive(status) || runId > startId || watched.has(runId)),
    );
    const records = await Promise.all(stored.map((record) => withTrueStatus(hub, record)));
    const active = records.filter(({ status }) => isActive(status));
    const ended = records.filter(({ status }) => !isActive(status)).slice(0, KEPT_ENDED);
    watched = new Set([...active, ...ended].map(({ runId }) => runId));
    oldestId = nextOldestId;

    const shown = [...active.flatMap((record) => [record, ...membersOf(hub, record)]), ...ended];
    const lines = [
      ...(shown.length > 0 ? formatRows(shown) : []),
      ...(active.length > 0 ? [] : [paint('dim', 'Nothing is running. Ctrl-C ends the watch.')]),
    ];
    const state = shown.map(({ runId, status }) => runId + status).join();
    if (canRedraw(process.stdout)) live.draw(lines);
    else if (state !== printed) print(`${lines.join('\n')}\n`);
    printed = state;
    await sleep(POLL_MS, undefined, { signal }).catch(() => undefined);
  }
}

function membersOf({ settings }: Hub, { memberIds = [] }: RunRecord): RunRecord[] {
  return memberIds.flatMap((runId) => readRecord(settings.stateDir, runId) ?? []);
}

function formatRows(records: RunRecord[]): string[] {
  const rows = records.map((record) => {
    const { runId, parentId, label, kind, status, activity, title } = record;
    const doing = kind === 'run' && activity ? shortenActivity(activity, record) : parentId ? '' : withShownIds(title);
    const name = parentId ? plain(`  ${label ?? kind}`) : paint('bold', label ?? kind);
    return [shownId(runId), name, paintStatus(status), formatClock(elapsedOf(record)), plain(doing)];
  });
  return table([['RUN', 'AGENT', 'STATUS', 'TIME', 'DOING'].map((name) => paint('dim', name)), ...rows]).split('\n');
}
