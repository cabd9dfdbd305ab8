import { existsSync } from 'node:fs';
import stringWidth from 'string-width';
import { wordFailure } from '../common/errors.js';
import { formatCost, formatDuration, totalTokens } from '../common/format.js';
import { plural } from '../common/text.js';
import { NAME } from '../package.js';
import type { MemberRun, RunOutcome } from '../records/outcomes.js';
import type { RunStatus } from '../records/schemas.js';
import { toResult, type Reply } from '../tools/results/to-result.js';
import { findWorkflow, type Outcome } from '../workflows/registry.js';
import { blockWidth, sideBySide } from './columns.js';
import { USAGE_EXIT_CODE, VERDICT_EXIT_CODE } from './command.js';
import {
  describeFailure,
  paint,
  plain,
  print,
  printError,
  printJson,
  shownId,
  terminalWidth,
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
export async function printReply(reply: Reply, json = false): Promise<number> {
  if (json) printJson(toResult(reply));
  else if (reply.kind === 'started') printActive(reply);
  else if (reply.kind === 'active') printActive(reply.overview);
  else if (reply.kind === 'run') printRun(reply, await loadRenderer());
  else if (reply.kind === 'solve') print(formatSolve(reply));
  else printWorkflow(reply, await loadRenderer());
  return reply.kind === 'started' || reply.kind === 'active' ? 0 : exitCodeOf(reply);
}

export function exitCodeOf(outcome: Outcome): number {
  if (outcome.failure?.code === 'invalid_argument') return USAGE_EXIT_CODE;
  if (outcome.kind === 'solve' && outcome.status === 'succeeded') return outcome.recommended ? 0 : VERDICT_EXIT_CODE;
  const members = outcome.kind === 'run' ? [] : (outcome.members ?? []);
  return [outcome, ...members.map(({ run }) => run)].every(({ status }) => status === 'succeeded') ? 0 : 1;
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
function printRun(run: RunOutcome, render: Render): void {
  const { stderr } = process;
  if (run.finalMessage !== null) print(render(run.finalMessage, terminalWidth()));
  const runId = shownId(run.runId, stderr);
  const next = [
    ...(run.sessionId ? [`Continue with: --session ${run.sessionId}`] : []),
    ...(run.worktree && existsSync(run.worktree) && run.changedFiles?.length
      ? [`Apply with: ${NAME} apply ${runId}`]
      : []),
  ];
  const hints = [`Run ${runId}`, ...next].map((line) => paint('dim', line, stderr));
  printError(['', heading(run.agent, run, stderr), ...remarks(run, stderr), ...hints].join('\n'));
}

function printWorkflow(outcome: Exclude<Outcome, RunOutcome>, render: Render): void {
  const { stdout, stderr } = process;
  const summary =
    outcome.kind === 'unfinished'
      ? undefined
      : findWorkflow(outcome.kind)?.summarize(outcome, (failure) => wordFailure(failure, TERMINAL_TERMS));
  if (summary?.markdown) return print(render(withShownIds(summary.markdown(), outcome), terminalWidth()));
  const { members = [] } = outcome;
  const width = blockWidth(members.length, stdout.isTTY ? stdout.columns : 0) || Infinity;
  const blocks = members.map((member) => memberBlock(member, render, width));
  if (blocks.length > 0) print(sideBySide(blocks, stdout.isTTY ? stdout.columns : 0));
  for (const warning of outcome.kind === 'unfinished' ? [] : outcome.warnings)
    printError(paint('yellow', `warning: ${warning}`, stderr));
  if (outcome.failure) printFailure(outcome.failure);
  if (outcome.runId !== undefined) printError(paint('dim', `\nRun ${shownId(outcome.runId, stderr)}`, stderr));
}

function withShownIds(markdown: string, outcome: Outcome): string {
  const proofs = outcome.kind === 'review' ? outcome.findings.map(({ proof }) => proof?.runId) : [];
  return [outcome.runId, ...proofs].reduce<string>(
    (text, id) => (id ? text.replaceAll(id, shownId(id)) : text),
    markdown,
  );
}

function memberBlock({ member, run }: MemberRun, render: Render, width: number): string {
  return [
    heading(member, run, process.stdout, width),
    '',
    render(run.finalMessage ?? '(no answer)', width),
    ...remarks(run, process.stdout),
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
    ...warnings.map((warning) => paint('yellow', `warning: ${warning}`, stream)),
    ...(failure ? [describeFailure(failure, stream)] : []),
  ];
}
