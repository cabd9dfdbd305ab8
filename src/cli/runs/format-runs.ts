import stringWidth from 'string-width';
import { formatDuration } from '../../common/format.js';
import { oneLine } from '../../common/text.js';
import { formatAge, formatClock } from '../clock.js';
import { fit, table, wrapLines } from '../columns.js';
import { paint, plain, shortId, terminalWidth, withShownIds } from '../output.js';
import { paintStatus } from '../print-result.js';
import type { ListedRun } from './listed-run.js';

const PIPED_TITLE_CHARS = 50;
const MIN_TASK_CHARS = 20;

/** A terminal gets a few short lines for each run, and a pipe one line with the whole id. */
export function formatRuns(runs: ListedRun[]): string {
  if (!process.stdout.isTTY)
    return table([['RUN', 'STATUS', 'AGENT', 'TIME', 'TASK', 'RESULT', 'MEMBERS'], ...runs.map(pipedRow)]);
  const titles = ['RUN', 'STATUS', 'TIME', 'TASK'];
  const leads = runs.flatMap(leadingCells);
  const room = Math.max(terminalWidth() - widthOf([titles.slice(0, -1), ...leads]), MIN_TASK_CHARS);
  return table([titles.map((title) => paint('dim', title)), ...runs.flatMap((run) => terminalRows(run, room))]);
}

/** Where the column after these cells begins. */
function widthOf(rows: string[][]): number {
  return stringWidth(table(rows.map((row) => [...row, '|'])).split('\n')[0] ?? '') - 1;
}

function leadingCells({ runId, status, elapsedMs, createdAt }: ListedRun): string[][] {
  return [
    [shortId(runId), paintStatus(status), formatClock(elapsedMs)],
    ['', paint('dim', formatAge(createdAt)), ''],
  ];
}

function terminalRows(run: ListedRun, room: number): string[][] {
  const { kind, agent = kind, title, result, patchPending, applied, members } = run;
  const patch = [applied && paint('green', applied), patchPending && paint('yellow', 'patch waiting')];
  const details = [[plain(result), ...patch].filter(Boolean).join(', '), paint('dim', members.join(', '))].filter(
    Boolean,
  );
  const task = fit(`${paint('bold', `${agent}:`)} ${plain(withShownIds(title))}`, room);
  const leads = leadingCells(run);
  return [task, ...wrapLines(details.join('\n'), room)].map((line, row) => [...(leads[row] ?? ['', '', '']), line]);
}

function pipedRow({
  runId,
  status,
  patchPending,
  applied,
  agent,
  kind,
  elapsedMs,
  title,
  result,
  members,
}: ListedRun): string[] {
  const state = status + (patchPending ? ', patch waiting' : '');
  const outcome = [result, applied].filter(Boolean).join(', ');
  const cells = [
    runId,
    state,
    agent ?? kind,
    formatDuration(elapsedMs),
    oneLine(title, PIPED_TITLE_CHARS),
    outcome || '-',
    members.join(', '),
  ];
  return cells.map(plain);
}
