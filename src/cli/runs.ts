import { mapInBatches } from '../common/batches.js';
import { formatDuration } from '../common/format.js';
import { oneLine } from '../common/text.js';
import { recentRuns } from '../workflows/history/lookup.js';
import { overviewOf, type Overview } from '../workflows/history/views.js';
import { table } from './columns.js';
import { defineCommand, JSON_OPTION, recordsHub, type Command } from './command.js';
import { paint, plain, print, printError, printJson } from './output.js';
import { paintStatus } from './print-result.js';

const LISTED_RUNS = 20;
const TITLE_CHARS = 50;

export const command: Command = defineCommand({
  usage: '',
  summary: 'List recent runs in this directory or its repository and in the allowed roots, newest first.',
  options: { all: { type: 'boolean', help: `List all of them, not the latest ${LISTED_RUNS}.` }, json: JSON_OPTION },
  async run({ options, hub: shared }) {
    const hub = recordsHub(shared);
    const records = await recentRuns(hub, options.all ? Infinity : LISTED_RUNS);
    const runs = await mapInBatches(records, (record) => overviewOf(hub, record));
    if (options.json) printJson({ ok: true, runs });
    else if (runs.length === 0) printError('No runs here yet.');
    else print(table([['RUN', 'STATUS', 'AGENT', 'TIME', 'TASK'].map((name) => paint('dim', name)), ...runs.map(row)]));
    return 0;
  },
});

function row({ runId, status, patchPending, agent, kind, elapsedMs, title }: Overview): string[] {
  const state = paintStatus(status) + (patchPending ? ', patch waiting' : '');
  return [runId, state, plain(agent ?? kind), formatDuration(elapsedMs), plain(oneLine(title, TITLE_CHARS))];
}
