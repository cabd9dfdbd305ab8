import { homedir } from 'node:os';
import { join, relative } from 'node:path';
import { formatCost } from '../../common/format.js';
import { isInside } from '../../common/paths.js';
import { oneLine, plural } from '../../common/text.js';
import type { UsageReport, UsageTotal } from '../../records/spend/report.js';
import { table } from '../columns.js';
import { paint, plain } from '../output.js';

const PROJECT_CHARS = 32;
const NAME_CHARS = 60;

export function formatUsage({ total, byAgent, byModel, byProject, byDay }: UsageReport): string {
  const section = (title: string, rows: string[][]): string[][] => [
    [title, 'Calls', 'Input', 'Cached', 'Output', 'Cost'].map((cell) => paint('bold', cell)),
    ...rows,
    [],
  ];
  const tables = table([
    ...section(
      'Agent',
      byAgent.map((each) => row(each.agent, each)),
    ),
    ...section(
      'Model',
      byModel.map((each) => row(`${each.model} (${each.agent})`, each)),
    ),
    ...section(
      'Project',
      byProject.map((each) => row(projectName(each.project), each)),
    ),
    ...section(
      'Day',
      byDay.map((each) => row(each.day, each)),
    ),
    row('Total', total),
  ]);
  const { callsWithoutCost, callsWithoutTokens } = total;
  if (callsWithoutCost === 0) return tables;
  const noTokens = callsWithoutTokens ? ` ${plural(callsWithoutTokens, 'call')} reported no tokens either.` : '';
  return `${tables}\n\n${plural(callsWithoutCost, 'call')} reported no cost. A cost with + leaves such calls out.${noTokens}`;
}

/** The end of a path tells projects apart, so a long one loses its start. */
function projectName(project: string | null): string {
  if (project === null) return '(none)';
  const path = isInside(homedir(), project) ? join('~', relative(homedir(), project)) : project;
  return path.length > PROJECT_CHARS ? `…${path.slice(1 - PROJECT_CHARS)}` : path;
}

function row(name: string, total: UsageTotal): string[] {
  const counts = [total.inputTokens, total.cachedInputTokens, total.outputTokens];
  const partial = total.costUsd !== undefined && total.callsWithoutCost > 0 ? '+' : '';
  return [
    oneLine(plain(name), NAME_CHARS),
    total.calls.toLocaleString('en-US'),
    ...counts.map((count) => (total.callsWithoutTokens === total.calls ? 'unknown' : count.toLocaleString('en-US'))),
    formatCost(total.costUsd) + partial,
  ];
}
