import { revealControls } from '../common/text.js';
import { choice } from '../config/setting.js';
import type { Hub } from '../hub/hub.js';
import type { RunRecord } from '../records/types.js';
import { partOf, PARTS } from '../tools/results/parts.js';
import { waitForRun } from '../workflows/history/lookup.js';
import { eventsOf, stateOf } from '../workflows/history/views.js';
import { defineCommand, JSON_OPTION, recordsHub, parseOption, type Command } from './command.js';
import { withLiveStatus } from './live-status.js';
import { paint, plain, printError, printJson } from './output.js';
import { printReply } from './print-result.js';
import { runIdFrom } from './run-options.js';

export const command: Command = defineCommand({
  usage: 'RUN',
  summary: "Print a run's result, or one part of it.",
  options: {
    follow: {
      type: 'boolean',
      short: 'f',
      help: 'Wait for the run to end, showing what it does, or with --part events each event. Ctrl-C leaves it running.',
    },
    part: { type: 'string', value: 'PART', help: `One of ${PARTS.join(', ')}.` },
    json: JSON_OPTION,
  },
  async run({ options, positionals, hub: shared, signal }) {
    const hub = recordsHub(shared);
    const runId = runIdFrom(positionals);
    const part = parseOption('part', options.part, choice(...PARTS)) ?? 'summary';
    if (part === 'events' && options.follow && !options.json) return followEvents(hub, runId, signal);
    const record = await withLiveStatus(hub, signal, ({ onProgress }) => {
      const onPoll = ({ activity, status, label, kind }: RunRecord): void =>
        onProgress?.(activity ?? status, label ?? kind);
      return waitForRun(hub, runId, { waitMs: options.follow ? Infinity : 0, signal, onPoll });
    });
    // A workflow has no one answer.
    if (part === 'summary' || (part === 'answer' && record.kind !== 'run')) {
      const exitCode = printReply(await stateOf(hub, record), options.json);
      return signal.aborted ? 1 : exitCode;
    }
    const { text, warnings } = await partOf(hub, record, part);
    if (!options.json)
      for (const warning of warnings) printError(paint('yellow', `warning: ${warning}`, process.stderr));
    if (options.json) printJson({ ok: true, runId: record.runId, status: record.status, part, text, warnings });
    // A control character in a patch changes what the code does, so it is never dropped.
    else if (part === 'diff') process.stdout.write(process.stdout.isTTY ? revealControls(text) : text);
    else process.stdout.write(plain(text === '' || text.endsWith('\n') ? text : `${text}\n`));
    return 0;
  },
});

/** Prints each event as it is journalled, until the run has ended. */
async function followEvents(hub: Hub, runId: string, signal: AbortSignal): Promise<number> {
  let cursor = 0;
  const printNew = (record: RunRecord): void => {
    const events = eventsOf(hub, record, cursor);
    cursor = events.cursor;
    process.stdout.write(plain(events.text));
  };
  printNew(await waitForRun(hub, runId, { waitMs: Infinity, signal, onPoll: printNew }));
  return 0;
}
