import { mapInBatches } from '../common/batches.js';
import { recentRuns } from '../workflows/history/lookup.js';
import { overviewOf } from '../workflows/history/views.js';
import { defineCommand, JSON_OPTION, recordsHub, usageError, type Command } from './command.js';
import { print, printError, printJson } from './output.js';
import { formatRuns } from './runs/format-runs.js';
import { listedRun } from './runs/listed-run.js';
import { watchRuns } from './runs/watch.js';

const LISTED_RUNS = 20;

export const command: Command = defineCommand({
  usage: '',
  summary: 'List recent runs in this directory or its repository and in the allowed roots, newest first.',
  options: {
    all: { type: 'boolean', help: `List all of them, not the latest ${LISTED_RUNS}.` },
    watch: { type: 'boolean', short: 'w', help: 'Show a live table of all that runs, members included, until Ctrl-C.' },
    json: JSON_OPTION,
  },
  async run({ options, hub: shared, signal }) {
    const hub = recordsHub(shared);
    if (options.watch) {
      if (options.json || options.all) throw usageError('--watch cannot go with --json or --all.');
      await watchRuns(hub, signal);
      return 0;
    }
    const records = await recentRuns(hub, options.all ? Infinity : LISTED_RUNS);
    if (options.json) printJson({ ok: true, runs: await mapInBatches(records, (record) => overviewOf(hub, record)) });
    else if (records.length === 0) printError('No runs here yet.');
    else print(formatRuns(await mapInBatches(records, (record) => listedRun(hub, record))));
    return 0;
  },
});
