import { cancelRun } from '../workflows/history/cancel.js';
import { defineCommand, JSON_OPTION, recordsHub, type Command } from './command.js';
import { print, printJson } from './output.js';
import { paintStatus } from './print-result.js';
import { runIdFrom } from './run-options.js';

export const command: Command = defineCommand({
  usage: 'RUN',
  summary: 'Stop a queued or running run. Its partial answer and session are kept.',
  options: { json: JSON_OPTION },
  async run({ options, positionals, hub }) {
    const result = await cancelRun(recordsHub(hub), runIdFrom(positionals));
    if (options.json) printJson(result);
    else print(`${result.runId} ${paintStatus(result.status)}. ${result.note ?? ''}`.trimEnd());
    return 0;
  },
});
