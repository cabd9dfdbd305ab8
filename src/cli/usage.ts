import { formatCost } from '../common/format.js';
import { oneLine, plural } from '../common/text.js';
import { readLedger } from '../records/spend/ledger.js';
import { localDay, reportUsage, type UsageReport, type UsageTotal } from '../records/spend/report.js';
import { allRecords } from '../workflows/history/lookup.js';
import { table } from './columns.js';
import { defineCommand, JSON_OPTION, usageError } from './command.js';
import { paint, plain, print, printJson } from './output.js';

export const command = defineCommand({
  usage: '',
  summary: 'Show tokens and cost by agent, model and day.',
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
    if (options.json) printJson(report);
    else print(report.total.calls === 0 ? 'No usage is recorded.' : render(report));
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

function render({ total, byAgent, byModel, byDay }: UsageReport): string {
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
