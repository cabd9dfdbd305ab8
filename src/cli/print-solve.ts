import type { Failure } from '../common/errors.js';
import { oneLine } from '../common/text.js';
import { describeCheck } from '../workflows/checks/check-result.js';
import { patchStateOf } from '../workflows/history/patch-state.js';
import { repeatsCancellation } from '../workflows/repeats-cancellation.js';
import { scoreColumns, type Cell } from '../workflows/solve/scoreboard.js';
import type { Candidate, SolveOutcome } from '../workflows/solve/types.js';
import { listSome } from '../workspaces/list-some.js';
import { table, wrapLines } from './columns.js';
import { solveNextSteps } from './next-steps.js';
import { describeFailure, describeWarning, paint, plain, shownId, terminalWidth } from './output.js';

const COLOURS = { good: 'green', bad: 'red', warn: 'yellow' } as const;
const OUTPUT_LINES = 6;
const LINE_CHARS = 200;

/** The scoreboard, what speaks against each candidate, and the commands that come next. */
export function formatSolve(stateDir: string, outcome: SolveOutcome): string {
  const { baseline, candidates, reason, warnings, failure } = outcome;
  const wrap = (text: string): string => wrapLines(text, terminalWidth()).join('\n');
  const start = baseline.checks.map((check) => `\`${check.command}\` ${describeCheck(check)}`);
  return [
    start.length > 0 && wrap(plain(`On the starting state, ${start.join('; ')}.`)),
    candidates.length > 0 && scoreboard(outcome),
    wrap(candidates.map((candidate) => details(stateDir, candidate, failure)).join('\n')),
    wrap(warnings.map((warning) => describeWarning(warning)).join('\n')),
    failure && wrap(describeFailure(failure, process.stdout)),
    wrap(plain(reason)),
    solveNextSteps(stateDir, outcome),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function scoreboard(outcome: SolveOutcome): string {
  const columns = scoreColumns(outcome);
  const text = ({ text, tone }: Cell): string => (tone ? paint(COLOURS[tone], text) : text);
  const rows = outcome.candidates.map((candidate) => [
    `${candidate.runId === outcome.recommended ? paint('green', '*') : ' '} ${paint('bold', candidate.member)}`,
    ...columns.map(({ cell }) => text(cell(candidate))),
  ]);
  return table([['  Agent', ...columns.map(({ title }) => title)].map((title) => paint('dim', title)), ...rows]);
}

function details(stateDir: string, candidate: Candidate, ofSolve?: Failure): string {
  const { member, runId, checks, changedTests, suspectFiles, findings = [], answer, warnings, failure } = candidate;
  const lines = [
    ...(changedTests.length > 0 ? [plain(`changed tests: ${listSome(changedTests)}`)] : []),
    ...(suspectFiles ? [plain(`can end or detect a test run: ${listSome(suspectFiles)}`)] : []),
    ...checks
      .filter(({ passed }) => !passed)
      .flatMap((check) => [plain(`\`${check.command}\` ${describeCheck(check)}`), ...failingOutput(check.output)]),
    ...findings.map(({ severity, title, file, line, citation }) => {
      const place = `${file}${line ? `:${line}` : ''}${citation === 'not_found' ? '; not counted, as its quote is not there' : ''}`;
      return plain(`${severity}: ${oneLine(title, LINE_CHARS)} (${place})`);
    }),
    ...(answer ? [plain(`said: ${oneLine(answer, 2 * LINE_CHARS)}`)] : []),
    ...warnings.map((warning) => describeWarning(warning)),
    ...failureLines(failure, ofSolve),
    ...(failure && candidate.sessionId ? [paint('dim', `Session ${candidate.sessionId}`)] : []),
  ];
  const state = patchStateOf(stateDir, runId);
  const title = [paint('bold', member), paint('dim', shownId(runId)), state !== 'waiting' && state];
  return [title.filter(Boolean).join(' '), ...lines.map((line) => `  ${line}`)].join('\n');
}

function failureLines(failure?: Failure, ofSolve?: Failure): string[] {
  if (repeatsCancellation(failure, ofSolve)) return ['cancelled'];
  return failure ? describeFailure(failure, process.stdout).split('\n') : [];
}

/** The last lines that speak of a failure, or else the last lines. A runner's output often ends in totals alone. */
function failingOutput(output = ''): string[] {
  const lines = output.split('\n').filter((line) => line.trim());
  const failures = lines.filter((line) => /\bnot ok\b|fail(?:ed|ing|s)?\b|error\b|expected|[✖✗×]/i.test(line));
  return (failures.length > 0 ? failures : lines)
    .slice(-OUTPUT_LINES)
    .map((line) => paint('dim', `  ${oneLine(line, LINE_CHARS)}`));
}
