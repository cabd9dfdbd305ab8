import { HubError } from '../common/errors.js';
import { choice } from '../config/setting-parsers.js';
import type { Hub } from '../hub/hub.js';
import { NAME } from '../package.js';
import type { RunRecord } from '../records/types.js';
import { PARTS, textOf } from '../tools/results/parts.js';
import { toResult } from '../tools/results/to-result.js';
import { streamDiff } from '../workflows/history/diff-text.js';
import { findRun, waitForRun } from '../workflows/history/lookup.js';
import { eventsOf, stateOf } from '../workflows/history/views.js';
import { defineCommand, JSON_OPTION, recordsHub, parseOption, usageError, type Command } from './command.js';
import { exitCodeOf } from './exit-code.js';
import { followRun } from './follow/follow-run.js';
import { lastWaitingPatch } from './last-run.js';
import { jsonText, plain, print, printJson, printWarning } from './output.js';
import { diffPainter } from './render/diff.js';
import { isLast, resolveRun } from './resolve-run.js';
import { FORMAT_OPTION, formatOption, needsReview, printInFormat } from './review-format.js';
import { runNameFrom } from './run-options.js';

export const command: Command = defineCommand({
  usage: 'RUN',
  summary: "Print a run's result, or one part of it.",
  options: {
    follow: {
      type: 'boolean',
      short: 'f',
      help: 'Wait for the run to end, with a log of its steps on stderr, or with --part events each event. Ctrl-C leaves it running.',
    },
    part: { type: 'string', value: 'PART', help: `One of ${PARTS.join(', ')}.` },
    format: FORMAT_OPTION,
    json: JSON_OPTION,
  },
  async run({ options, positionals, hub: shared, signal }) {
    const hub = recordsHub(shared);
    const name = runNameFrom(positionals);
    const part = parseOption('part', options.part, choice(...PARTS)) ?? 'summary';
    const format = formatOption(options);
    const json = format === 'json';
    if (needsReview(format) && part !== 'summary')
      throw usageError(`--format ${format} cannot go with --part ${part}.`);
    const runId = await resolveRun(hub, name);
    if (part === 'events' && options.follow && !json) return followEvents(hub, runId, signal);
    const found = await findRun(hub, runId);
    if (needsReview(format) && found.kind !== 'review')
      throw usageError(`--format ${format} is for reviews, and ${runId} is a ${found.kind}.`);
    // A script that asks for a document may read both streams as one.
    const isLogged = process.stderr.isTTY || format === undefined || format === 'markdown';
    const record = !options.follow
      ? found
      : isLogged
        ? await followRun(hub, found, signal)
        : await waitForRun(hub, runId, { waitMs: Infinity, signal });
    // A workflow has no one answer. Only a solve's summary leaves some of its result out.
    if (part === 'summary' || (part === 'answer' && record.kind !== 'run')) {
      const state = await stateOf(hub, record);
      if (needsReview(format) && state.kind === 'active') {
        signal.throwIfAborted();
        throw new HubError('invalid_argument', `Review ${runId} has not ended.`, 'Add --follow to wait for it.');
      }
      if (part === 'answer' && state.kind === 'solve') {
        printJson(toResult(state, { whole: true }));
        return exitCodeOf(state);
      }
      const exitCode = await printInFormat(hub, state, format);
      return signal.aborted ? 1 : exitCode;
    }
    if (part === 'diff') {
      const exitCode = await printDiff(hub, record, signal, json);
      if (isLast(name) && !json) await warnOfOtherPatch(hub, record);
      return exitCode;
    }
    const text = await textOf(hub, record, part);
    if (json) printJson({ ok: true, runId: record.runId, status: record.status, part, text, warnings: [] });
    else process.stdout.write(plain(text === '' || text.endsWith('\n') ? text : `${text}\n`));
    return 0;
  },
});

/** Prints no faster than stdout takes it, so that a huge diff never piles up in memory. */
async function printDiff(hub: Hub, record: RunRecord, signal: AbortSignal, asJson = false): Promise<number> {
  const write = (text: string): Promise<void> =>
    new Promise((written) => {
      signal.throwIfAborted();
      process.stdout.write(text, () => written());
    });
  if (asJson) {
    const opening = jsonText({ ok: true, runId: record.runId, status: record.status, part: 'diff', text: '' });
    await write(opening.replace(/"\n\}$/, ''));
    const warnings = await streamDiff(hub, record, (text) => write(jsonText(text).slice(1, -1)));
    print(`",${jsonText({ warnings }).slice(1)}`);
    return 0;
  }
  const render = process.stdout.isTTY ? diffPainter() : (text: string) => text;
  const warnings = await streamDiff(hub, record, (text) => write(render(text)));
  for (const warning of warnings) printWarning(warning);
  return 0;
}

/** To `apply`, `last` is the latest run with a patch, so a person could read one diff and merge another. */
async function warnOfOtherPatch(hub: Hub, shown: RunRecord): Promise<void> {
  const other = await lastWaitingPatch(hub);
  if (!other || other.runId === shown.runId) return;
  printWarning(
    `This is the diff of the ${shown.kind} ${shown.runId}, but \`apply last\` means an earlier patch. Read that one with: ${NAME} show ${other.runId} --part diff`,
  );
}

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
