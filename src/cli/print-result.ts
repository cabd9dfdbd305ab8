import { existsSync } from 'node:fs';
import type { ErrorInfo } from '../common/errors.js';
import { formatCost, formatDuration, totalTokens } from '../common/format.js';
import { asArray, asObject, asString, isObject, type JsonObject } from '../common/json.js';
import { plural } from '../common/text.js';
import { NAME } from '../package.js';
import { reviewMarkdown } from '../workflows/review/markdown.js';
import type { ReviewResult } from '../workflows/review/types.js';
import { isActive } from '../records/store.js';
import type { RunResult, RunStatus } from '../records/types.js';
import { sideBySide } from './columns.js';
import { USAGE_EXIT_CODE } from './command.js';
import { terminalHint } from './hints.js';
import { describeError, paint, plain, print, printError, printJson } from './output.js';

const STATUS_STYLES = { queued: 'cyan', running: 'cyan', succeeded: 'green', cancelled: 'yellow' } as const;

export function paintStatus(status: string, stream?: NodeJS.WriteStream): string {
  const style = status in STATUS_STYLES ? STATUS_STYLES[status as keyof typeof STATUS_STYLES] : 'red';
  return paint(style, status, stream);
}

/** Prints a run, a comparison, a review or a job that has just started, and returns the exit code for it. */
export function printResult(result: object, json = false): number {
  const fields = result as JsonObject;
  const runs = runsIn(fields);
  if (json) printJson(result);
  else if (isActive(fields.status as RunStatus)) printActive(fields);
  else if (typeof fields.agent === 'string') printRun(result as RunResult);
  else if ('reviewers' in result) print(plain(reviewMarkdown(result as ReviewResult, terminalHint)));
  else printGroup(fields, runs);
  if (asObject(fields.error).code === 'invalid_argument') return USAGE_EXIT_CODE;
  return fields.ok === false || fields.status === 'cancelled' || runs.some(({ run }) => !run.ok) ? 1 : 0;
}

interface Column {
  label: string;
  run: RunResult;
}

/** The members of a comparison, however it lists them, or of any group that was interrupted. */
function runsIn(group: JsonObject): Column[] {
  const entries = [...asArray(group.results), ...Object.values(group)].filter(isObject);
  return entries
    .filter(({ result }) => isObject(result))
    .map(({ member, result }) => ({ label: String(member), run: result as RunResult }));
}

function printActive({ runId, status, activity }: JsonObject): void {
  print(String(runId));
  printError([paintStatus(String(status), process.stderr), plain(asString(activity) ?? '')].join(' ').trim());
  printError(`Follow it with: ${NAME} show ${String(runId)} --follow`);
}

/** Stdout gets the answer alone, so that it can be piped on. */
function printRun(run: RunResult): void {
  const { stderr } = process;
  if (run.finalMessage !== null) print(plain(run.finalMessage));
  const next = [
    ...(run.sessionId ? [`Continue with: --session ${run.sessionId}`] : []),
    ...(run.worktree && existsSync(run.worktree) && run.changedFiles?.length
      ? [`Apply with: ${NAME} apply ${run.runId}`]
      : []),
  ];
  const hints = [`Run ${run.runId}`, ...next].map((line) => paint('dim', line, stderr));
  printError(['', heading(run.agent, run, stderr), ...remarks(run, stderr), ...hints].join('\n'));
}

function printGroup(group: JsonObject, runs: Column[]): void {
  const { stdout, stderr } = process;
  const blocks = runs.map(({ label, run }) =>
    [
      heading(label, run, stdout),
      '',
      plain(run.finalMessage ?? '(no answer)'),
      ...remarks(run, stdout),
      ...(run.error && run.sessionId ? [paint('dim', `Session ${run.sessionId}`)] : []),
    ].join('\n'),
  );
  if (blocks.length > 0) print(sideBySide(blocks, stdout.isTTY ? stdout.columns : 0));
  if (isObject(group.error)) printError(describeError(group.error as unknown as ErrorInfo, stderr));
  if (typeof group.runId === 'string') printError(paint('dim', `\nRun ${group.runId}`, stderr));
}

function heading(label: string, { status, durationMs, usage }: RunResult, stream: NodeJS.WriteStream): string {
  const tokens = usage ? [plural(totalTokens(usage), 'token')] : [];
  const cost = usage?.costUsd === undefined ? [] : [formatCost(usage.costUsd)];
  const figures = paint('dim', [formatDuration(durationMs), ...tokens, ...cost].join(', '), stream);
  return `${paint('bold', label, stream)} ${paintStatus(status, stream)} ${figures}`;
}

function remarks({ error, warnings, changedFiles = [] }: RunResult, stream: NodeJS.WriteStream): string[] {
  return [
    ...changedFiles.map((file) => `changed: ${plain(file)}`),
    ...warnings.map((warning) => paint('yellow', `warning: ${warning}`, stream)),
    ...(error ? [describeError(error, stream)] : []),
  ];
}
