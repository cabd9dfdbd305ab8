import { homedir } from 'node:os';
import { join, relative } from 'node:path';
import { formatCost, localDay } from '../common/format.js';
import { isInside } from '../common/paths.js';
import { oneLine, plural } from '../common/text.js';
import { dailyCaps, describeCap, isReached } from '../records/spend/caps.js';
import { readLedger } from '../records/spend/ledger.js';
import { describeQuota, spentQuotas } from '../records/spend/quotas.js';
import { reportUsage, type UsageReport, type UsageTotal } from '../records/spend/report.js';
import { allRecords } from '../workflows/history/lookup.js';
import { table } from './columns.js';
import { defineCommand, JSON_OPTION, usageError } from './command.js';
import { paint, plain, print, printJson } from './output.js';

const PROJECT_CHARS = 32;

export const command = defineCommand({
  usage: '',
  summary: 'Show tokens and cost by agent, model, project and day, with the daily caps and any spent quota.',
  options: {
    days: {
      type: 'string',
      value: 'N',
      help: 'Only the last N days, today included. By default, all that AGENT_KEEP_DAYS keeps.',
    },
    json: JSON_OPTION,
  },
  run({ hub, options, positionals }) {
    if (positionals.length > 0) throw usageError('The usage command takes only options.');
    const { stateDir } = hub.settings;
    const since = options.days === undefined ? undefined : firstDay(options.days);
    const report = reportUsage([...allRecords(stateDir)], readLedger(stateDir), since);
    const [caps, quotas] = [dailyCaps(hub), spentQuotas(hub)];
    const limits = [
      ...caps.map((cap) => describeCap(cap) + (isReached(cap) ? ' No turn starts before midnight.' : '')),
      ...quotas.map((quota) => plain(describeQuota(quota))),
    ];
    const tables = report.total.calls === 0 ? 'No usage is recorded.' : render(report);
    if (options.json) printJson({ ...report, dailyCaps: caps, spentQuotas: quotas });
    else print([tables, limits.join('\n')].filter(Boolean).join('\n\n'));
    return 0;
  },
});

function firstDay(days: string): string {
  if (!/^[1-9]\d{0,4}$/.test(days.trim()))
    throw usageError(`--days takes a whole number from 1 to 99999, not "${days}".`);
  const date = new Date();
  date.setDate(date.getDate() - Number(days) + 1);
  return localDay(date);
}

function render({ total, byAgent, byModel, byProject, byDay }: UsageReport): string {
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
    oneLine(plain(name), 60),
    total.calls.toLocaleString('en-US'),
    ...counts.map((count) => (total.callsWithoutTokens === total.calls ? 'unknown' : count.toLocaleString('en-US'))),
    formatCost(total.costUsd) + partial,
  ];
}
