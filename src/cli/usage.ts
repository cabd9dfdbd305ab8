import { localDay } from '../common/format.js';
import { dailyCaps, describeCap, isReached } from '../records/spend/caps.js';
import { readLedger } from '../records/spend/ledger.js';
import { describeQuota, spentQuotas } from '../records/spend/quotas.js';
import { reportUsage } from '../records/spend/report.js';
import { allRecords } from '../workflows/history/lookup.js';
import { defineCommand, JSON_OPTION, usageError } from './command.js';
import { plain, print, printJson } from './output.js';
import { formatUsage } from './usage/print.js';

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
    const tables = report.total.calls === 0 ? 'No usage is recorded.' : formatUsage(report);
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
