import { oneLine, plural } from '../../common/text.js';
import { crossChecks, decidingCriterion, fixedChecks, severeFindings, shortfallOf, type Criterion } from './rank.js';
import type { Baseline, Candidate } from './types.js';

const COMMAND_CHARS = 60;
const NAMED_FILES = 2;
const LIST = new Intl.ListFormat('en-GB');

/** The evidence for `winner`, and what puts each of the others behind it. */
export function reasonFor(winner: Candidate, others: Candidate[], baseline: Baseline): string {
  const criterionFor = (other: Candidate): Criterion | undefined => decidingCriterion(winner, other, baseline);
  const isTied = (other: Candidate): boolean =>
    !['eligibility', 'checks', 'crossChecks'].includes(criterionFor(other) ?? '');
  const tied = others.filter(isTied);
  const behind = others.filter((other) => !isTied(other)).map((other) => whyBehind(other, baseline));
  const [runnerUp] = tied;
  return [
    `${winner.member} ${LIST.format(merits(winner, baseline))}.`,
    ...reservations(winner),
    runnerUp && `The checks cannot tell it from ${names(tied)}; ${tieBreak(criterionFor(runnerUp))}.`,
    behind.length > 0 && `${behind.join('; ')}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

export function reasonForNone(candidates: Candidate[], baseline: Baseline): string {
  if (baseline.checks.length === 0)
    return 'No check was given, so nothing tells the patches apart or shows that one works. Read the diffs, or solve again with a check.';
  return `No patch is recommended: ${candidates.map((candidate) => whyBehind(candidate, baseline)).join('; ')}.`;
}

function merits(winner: Candidate, baseline: Baseline): string[] {
  const fixed = fixedChecks(winner, baseline).map((command) => `\`${oneLine(command, COMMAND_CHARS)}\``);
  const passedOthers = crossChecks(winner, true);
  return [
    fixed.length > 0
      ? `turns ${LIST.format(fixed)} from failing to passing`
      : 'passes the checks with a test of its own that fails on the starting state',
    ...(passedOthers.length > 0 ? [`passes the tests of ${LIST.format(passedOthers)}`] : []),
  ];
}

function reservations(winner: Candidate): string[] {
  const [failedOthers, severe] = [crossChecks(winner, false), severeFindings(winner)];
  const doubts = [
    ...(winner.passedOriginalTests ? [] : ['fails the original tests']),
    ...(failedOthers.length > 0 ? [`fails the tests of ${LIST.format(failedOthers)}`] : []),
    ...(winner.suspectFiles ? ['adds code that can end or detect a test run'] : []),
    ...(severe > 0 ? [`has ${plural(severe, 'severe finding')}`] : []),
    ...(winner.failure ? [`comes from a run that ended with ${winner.failure.code}`] : []),
  ];
  return doubts.length > 0 ? [`But it ${LIST.format(doubts)}, so read its diff first.`] : [];
}

function tieBreak(criterion?: Criterion): string {
  if (criterion === 'suspicion') return 'it adds no code that can end or detect a test run';
  if (criterion === 'findings') return 'it has fewer severe findings';
  if (criterion === 'size') return 'its change to the code is the smallest';
  return criterion === 'ownTests' ? 'it brings a test' : 'it was merely named first';
}

function whyBehind(candidate: Candidate, baseline: Baseline): string {
  const { member, failure, passedOriginalTests } = candidate;
  const failedOthers = crossChecks(candidate, false);
  const failsOthers = `${member} fails the tests of ${LIST.format(failedOthers)}`;
  const needsOwnTests = `${member} passes only with its own changes to ${changedTestsInWords(candidate)}`;
  switch (shortfallOf(candidate, baseline)) {
    case 'gave_up':
      return `${member} says that the task cannot be done`;
    case 'no_patch':
      return failure ? `${member} left no patch (${failure.code})` : `${member} changed nothing`;
    case 'unchecked':
      return `${member} could not be checked`;
    case 'fails':
      return `${member} fails the checks`;
    case 'needs_own_tests':
      return needsOwnTests;
    case 'shows_nothing':
      return failedOthers.length > 0 ? failsOthers : `${member} passes, but turns nothing from failing to passing`;
    case undefined:
      return passedOriginalTests ? failsOthers : needsOwnTests;
  }
}

function names(candidates: Candidate[]): string {
  return LIST.format(candidates.map(({ member }) => member));
}

function changedTestsInWords({ changedTests }: Candidate): string {
  if (changedTests.length === 0 || changedTests.length > NAMED_FILES) return 'the tests';
  return LIST.format(changedTests.map((path) => `\`${oneLine(path, COMMAND_CHARS)}\``));
}
