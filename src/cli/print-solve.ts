import { oneLine } from '../common/text.js';
import { NAME } from '../package.js';
import { describeCheck } from '../workflows/checks/check-result.js';
import { scoreColumns, type Cell } from '../workflows/solve/scoreboard.js';
import type { Candidate, SolveOutcome } from '../workflows/solve/types.js';
import { listSome } from '../workspaces/list-some.js';
import { table, wrapLines } from './columns.js';
import { describeFailure, paint, plain, shownId, terminalWidth } from './output.js';

const COLOURS = { good: 'green', bad: 'red', warn: 'yellow' } as const;
const OUTPUT_LINES = 6;
const LINE_CHARS = 200;

/** The scoreboard, what speaks against each candidate, and the command that applies the winner. */
export function formatSolve(outcome: SolveOutcome, width = terminalWidth()): string {
  const { baseline, candidates, reason, warnings, failure } = outcome;
  const wrap = (text: string): string => wrapLines(text, width).join('\n');
  const start = baseline.checks.map((check) => `\`${check.command}\` ${describeCheck(check)}`);
  return [
    start.length > 0 && wrap(plain(`On the starting state, ${start.join('; ')}.`)),
    candidates.length > 0 && scoreboard(outcome),
    wrap(candidates.map(details).join('\n')),
    wrap(warnings.map((warning) => paint('yellow', `warning: ${warning}`)).join('\n')),
    failure && wrap(describeFailure(failure, process.stdout)),
    wrap(plain(reason)),
    nextSteps(outcome),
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

function details(candidate: Candidate): string {
  const { member, runId, checks, changedTests, suspectFiles, findings = [], answer, warnings, failure } = candidate;
  const lines = [
    ...(changedTests.length > 0 ? [plain(`changed tests: ${listSome(changedTests)}`)] : []),
    ...(suspectFiles ? [plain(`can end or detect a test run: ${listSome(suspectFiles)}`)] : []),
    ...checks
      .filter(({ passed }) => !passed)
      .flatMap((check) => [plain(`\`${check.command}\` ${describeCheck(check)}`), ...tellingLines(check.output)]),
    ...findings.map(({ severity, title, file, line, citation }) => {
      const place = `${file}${line ? `:${line}` : ''}${citation === 'not_found' ? '; not counted, as its quote is not there' : ''}`;
      return plain(`${severity}: ${oneLine(title, LINE_CHARS)} (${place})`);
    }),
    ...(answer ? [plain(`said: ${oneLine(answer, 2 * LINE_CHARS)}`)] : []),
    ...warnings.map((warning) => paint('yellow', `warning: ${warning}`)),
    ...(failure ? describeFailure(failure, process.stdout).split('\n') : []),
    ...(failure && candidate.sessionId ? [paint('dim', `Session ${candidate.sessionId}`)] : []),
  ];
  return [`${paint('bold', member)} ${paint('dim', shownId(runId))}`, ...lines.map((line) => `  ${line}`)].join('\n');
}

/** The last lines that speak of a failure, or else the last lines. A runner's output often ends in totals alone. */
function tellingLines(output = ''): string[] {
  const lines = output.split('\n').filter((line) => line.trim());
  const failures = lines.filter((line) => /\bnot ok\b|fail(?:ed|ing|s)?\b|error\b|expected|[✖✗×]/i.test(line));
  return (failures.length > 0 ? failures : lines)
    .slice(-OUTPUT_LINES)
    .map((line) => paint('dim', `  ${oneLine(line, LINE_CHARS)}`));
}

function nextSteps({ runId: wholeId, recommended, candidates }: SolveOutcome): string | false {
  const runId = shownId(wholeId);
  if (candidates.every(({ changedFiles }) => changedFiles.length === 0)) return paint('dim', `Run ${runId}`);
  return table(
    recommended
      ? [
          ['Read it:', `${NAME} show ${runId} --part diff`],
          ['Apply it:', `${NAME} apply ${runId}`],
        ]
      : [
          ['Compare them:', `${NAME} report ${runId} ${process.stdout.isTTY ? '--open' : '--out solve.html'}`],
          ['Apply one:', `${NAME} apply RUN, with the id beside its name`],
          ['Drop them all:', `${NAME} apply ${runId} --discard`],
        ],
  );
}
