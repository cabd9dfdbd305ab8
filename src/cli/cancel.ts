import { cancelRun } from '../workflows/history/cancel.js';
import { defineCommand, JSON_OPTION, recordsHub, type Command } from './command.js';
import { lastToCancel } from './last-run.js';
import { print, printJson, shownId } from './output.js';
import { paintStatus } from './print-result.js';
import { resolveRun } from './resolve-run.js';
import { runNameFrom } from './run-options.js';

export const command: Command = defineCommand({
  usage: 'RUN',
  summary: 'Stop a queued or running run. Its partial answer and session are kept.',
  options: { json: JSON_OPTION },
  async run({ options, positionals, hub: shared }) {
    const hub = recordsHub(shared);
    const result = await cancelRun(hub, await resolveRun(hub, runNameFrom(positionals), { last: lastToCancel }));
    if (options.json) printJson(result);
    else print(`${shownId(result.runId)} ${paintStatus(result.status)}. ${result.note ?? ''}`.trimEnd());
    return 0;
  },
});
