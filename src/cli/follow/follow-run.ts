import type { Hub } from '../../hub/hub.js';
import { isActive } from '../../records/store.js';
import type { RunRecord } from '../../records/types.js';
import { waitForRun } from '../../workflows/history/lookup.js';
import { elapsedOf } from '../../workflows/history/views.js';
import { formatClock } from '../clock.js';
import { fit } from '../columns.js';
import { LiveLines, spinnerAt } from '../live-lines.js';
import { paint, plain, terminalWidth } from '../output.js';
import { shortenActivity } from '../shorten-activity.js';
import { RunLog } from './run-log.js';

const MIN_NAME_CHARS = 10;

/** Logs a run's steps on stderr from its start, until it has ended or `signal` aborts. Resolves to its record by then. */
export async function followRun(hub: Hub, { runId }: RunRecord, signal: AbortSignal): Promise<RunRecord> {
  const { stderr } = process;
  const log = new RunLog(hub);
  const live = new LiveLines(stderr);
  let nameChars = MIN_NAME_CHARS;
  let shownMs = 0;
  const newLines = (record: RunRecord): string[] => {
    const entries = log.read(record);
    nameChars = entries.reduce((longest, { member }) => Math.max(longest, member.length), nameChars);
    return entries.map(({ at, member, text, style = [] }) => {
      shownMs = Math.max(shownMs, at - Date.parse(record.startedAt ?? record.createdAt));
      const time = paint('dim', formatClock(shownMs).padStart(5), stderr);
      const line = `${time}  ${paint('bold', member.padEnd(nameChars), stderr)}  ${paint(style, text, stderr)}`;
      return fit(line, terminalWidth(stderr));
    });
  };
  const onPoll = (record: RunRecord): void => {
    const elapsedMs = elapsedOf(record);
    const lead = paint('cyan', `${formatClock(elapsedMs).padStart(5)}  ${spinnerAt(elapsedMs)}`, stderr);
    live.draw([`${lead} ${plain(shortenActivity(record.activity ?? record.status, record))}`], newLines(record));
  };
  try {
    const record = await waitForRun(hub, runId, { waitMs: Infinity, signal, onPoll });
    live.draw([], [...newLines(record), ...(isActive(record.status) ? ['The run goes on.'] : []), '']);
    return record;
  } finally {
    live.draw([]);
  }
}
