import { formatDuration } from '../../common/format.js';
import { oneLine } from '../../common/text.js';
import { formatAge, formatClock } from '../clock.js';
import { fit, table } from '../columns.js';
import { paint, plain, shortId, terminalWidth } from '../output.js';
import { paintStatus } from '../print-result.js';
import type { ListedRun } from './listed-run.js';

const PIPED_TITLE_CHARS = 50;

/** A terminal gets a few short lines for each run, and a pipe one line with the whole id. */
export function formatRuns(runs: ListedRun[]): string {
  if (!process.stdout.isTTY)
    return table([['RUN', 'STATUS', 'AGENT', 'TIME', 'TASK', 'RESULT', 'MEMBERS'], ...runs.map(pipedRow)]);
  const lines = table([
    ['RUN', 'STATUS', 'TIME', 'TASK'].map((name) => paint('dim', name)),
    ...runs.flatMap(terminalRows),
  ]);
  return lines
    .split('\n')
    .map((line) => fit(line, terminalWidth()))
    .join('\n');
}

function terminalRows(run: ListedRun): string[][] {
  const { runId, status, kind, title, elapsedMs, createdAt, result, patchPending, isApplied, members } = run;
  const patch = patchPending ? paint('yellow', 'patch waiting') : isApplied && paint('green', 'applied');
  const details = [[plain(result), patch].filter(Boolean).join(', '), paint('dim', members.join(', '))].filter(Boolean);
  const [first = '', ...rest] = details;
  return [
    [shortId(runId), paintStatus(status), formatClock(elapsedMs), `${paint('bold', kind)} ${plain(title)}`],
    ['', paint('dim', formatAge(createdAt)), '', first],
    ...rest.map((detail) => ['', '', '', detail]),
  ];
}

function pipedRow({
  runId,
  status,
  patchPending,
  isApplied,
  agent,
  kind,
  elapsedMs,
  title,
  result,
  members,
}: ListedRun): string[] {
  const state = status + (patchPending ? ', patch waiting' : '');
  const outcome = [result, isApplied && 'applied'].filter(Boolean).join(', ');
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
