import stringWidth from 'string-width';
import { wordFailure, type Failure } from '../common/errors.js';
import { formatCost, formatDuration, totalTokens } from '../common/format.js';
import { plural } from '../common/text.js';
import type { Hub } from '../hub/hub.js';
import { NAME } from '../package.js';
import type { MemberRun, RunOutcome } from '../records/outcomes.js';
import type { RunStatus } from '../records/schemas.js';
import { readRecord } from '../records/store.js';
import { toResult, type Reply } from '../tools/results/to-result.js';
import { findWorkflow, type Outcome } from '../workflows/registry.js';
import { repeatsCancellation } from '../workflows/repeats-cancellation.js';
import { blockWidth, sideBySide } from './columns.js';
import { exitCodeOf } from './exit-code.js';
import { reviewNextSteps, runNextSteps } from './next-steps.js';
import {
  describeFailure,
  describeWarning,
  paint,
  plain,
  print,
  printError,
  printJson,
  printWarning,
  shownId,
  terminalWidth,
  withShownIds,
  type Style,
} from './output.js';
import { printFailure } from './print-failure.js';
import { formatSolve } from './print-solve.js';
import { TERMINAL_TERMS } from './vocabulary.js';

/** Makes a model's Markdown fit to print, at most `width` columns wide. */
type Render = (markdown: string, width: number) => string;

const STATUS_STYLES: Partial<Record<RunStatus, Style>> = {
  queued: 'cyan',
  running: 'cyan',
  succeeded: 'green',
  cancelled: 'yellow',
};

export function paintStatus(status: RunStatus, stream?: NodeJS.WriteStream): string {
  return paint(STATUS_STYLES[status] ?? 'red', status, stream);
}

/** Prints a run, a workflow or a job that has not ended, and returns the exit code for it. */
export async function printReply({ settings: { stateDir } }: Hub, reply: Reply, json = false): Promise<number> {
  if (json) printJson(toResult(reply));
  else if (reply.kind === 'started') printActive(reply);
  else if (reply.kind === 'active') printActive(reply.overview);
  else if (reply.kind === 'run') printRun(stateDir, reply, await loadRenderer());
  else if (reply.kind === 'solve') print(formatSolve(stateDir, reply));
  else printWorkflow(stateDir, reply, await loadRenderer());
  return reply.kind === 'started' || reply.kind === 'active' ? 0 : exitCodeOf(reply);
}

/** A pipe gets the Markdown as it was written. */
async function loadRenderer(): Promise<Render> {
  return process.stdout.isTTY ? (await import('./render/markdown.js')).renderMarkdown : plain;
}

function printActive({ runId, status, activity = '' }: { runId: string; status: RunStatus; activity?: string }): void {
  print(runId);
  printError([paintStatus(status, process.stderr), plain(activity)].join(' ').trim());
  printError(`Follow it with: ${NAME} show ${shownId(runId, process.stderr)} --follow`);
}

/** Stdout gets the answer alone, so that it can be piped on. */
function printRun(stateDir: string, run: RunOutcome, render: Render): void {
  const { stderr } = process;
  if (run.finalMessage !== null) print(render(run.finalMessage, terminalWidth()));
  const hints = [`Run ${shownId(run.runId, stderr)}`, ...runNextSteps(stateDir, run)].map((line) =>
    paint('dim', line, stderr),
  );
  printError(['', heading(run.agent, run, stderr), ...remarks(run, stderr), ...hints].join('\n'));
}

function printWorkflow(stateDir: string, outcome: Exclude<Outcome, RunOutcome>, render: Render): void {
  const { stdout, stderr } = process;
  const summary =
    outcome.kind === 'unfinished'
      ? undefined
      : findWorkflow(outcome.kind)?.summarize(outcome, (failure) => wordFailure(failure, TERMINAL_TERMS));
  if (summary?.markdown) {
    const blocks = [summary.markdown(), ...(outcome.kind === 'review' ? reviewNextSteps(stateDir, outcome) : [])];
    // Quoted code may hold what only looks like an id.
    const markdown = withShownIds(blocks.join('\n\n'), stdout, (id) => readRecord(stateDir, id) !== undefined);
    return print(render(markdown, terminalWidth()));
  }
  const { members = [] } = outcome;
  const width = blockWidth(members.length, stdout.isTTY ? stdout.columns : 0) || Infinity;
  const blocks = members.map((member) => memberBlock(member, outcome.failure, render, width));
  if (blocks.length > 0) print(sideBySide(blocks, stdout.isTTY ? stdout.columns : 0));
  for (const warning of outcome.kind === 'unfinished' ? [] : outcome.warnings) printWarning(warning);
  if (outcome.failure) printFailure(outcome.failure);
  if (outcome.runId !== undefined) printError(paint('dim', `\nRun ${shownId(outcome.runId, stderr)}`, stderr));
}

function memberBlock(
  { member, run }: MemberRun,
  ofWorkflow: Failure | undefined,
  render: Render,
  width: number,
): string {
  const failure = repeatsCancellation(run.failure, ofWorkflow) ? undefined : run.failure;
  return [
    heading(member, run, process.stdout, width),
    '',
    render(run.finalMessage ?? '(no answer)', width),
    ...remarks({ ...run, failure }, process.stdout),
    ...(run.failure && run.sessionId ? [paint('dim', `Session ${run.sessionId}`)] : []),
  ].join('\n');
}

function heading(
  label: string,
  { status, model, durationMs, usage }: RunOutcome,
  stream: NodeJS.WriteStream,
  width = Infinity,
): string {
  const tokens = usage ? [plural(totalTokens(usage), 'token')] : [];
  const cost = usage?.costUsd === undefined ? [] : [formatCost(usage.costUsd)];
  const figures = paint(
    'dim',
    [
      ...(model && !label.endsWith(`:${model}`) ? [plain(model)] : []),
      formatDuration(durationMs),
      ...tokens,
      ...cost,
    ].join(', '),
    stream,
  );
  const title = `${paint('bold', label, stream)} ${paintStatus(status, stream)}`;
  return title + (stringWidth(`${title} ${figures}`) > width ? '\n' : ' ') + figures;
}

function remarks({ failure, warnings, changedFiles = [] }: RunOutcome, stream: NodeJS.WriteStream): string[] {
  return [
    ...changedFiles.map((file) => `changed: ${plain(file)}`),
    ...warnings.map((warning) => describeWarning(warning, stream)),
    ...(failure ? [describeFailure(failure, stream)] : []),
  ];
}
