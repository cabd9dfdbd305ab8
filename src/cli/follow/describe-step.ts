import { plural } from '../../common/text.js';
import { describeCheck, type CheckResult } from '../../workflows/checks/check-result.js';
import { ReviewStep } from '../../workflows/review/types.js';
import { BASELINE_SOURCE } from '../../workflows/solve/baseline.js';
import { SolveStep } from '../../workflows/solve/types.js';
import type { Style } from '../output.js';

const HUB = 'hub';

export interface LogLine {
  member: string;
  text: string;
  style?: Style;
}

/** A journalled step of a workflow as lines of a log. One of an unknown kind has none. */
export function describeStep(step: unknown, memberOf: (runId: string) => string): LogLine[] {
  const ofSolve = SolveStep.safeParse(step).data;
  if (ofSolve) return solveLines(ofSolve, memberOf);
  const ofReview = ReviewStep.safeParse(step).data;
  return ofReview ? reviewLines(ofReview) : [];
}

function solveLines(step: SolveStep, memberOf: (runId: string) => string): LogLine[] {
  if (step.step === 'baseline') return step.baseline.checks.map((check) => checkLine(BASELINE_SOURCE, check));
  const member = memberOf(step.runId);
  const { checks, passedOriginalTests, crossChecks } = step.evidence;
  const tests = (passed: boolean, which: string): LogLine =>
    verdict(member, passed, `${passed ? 'passes' : 'fails'} ${which}`);
  return [
    ...checks.map((check) => checkLine(member, check)),
    ...(passedOriginalTests === null ? [] : [tests(passedOriginalTests, 'the original tests')]),
    ...crossChecks.map((other) => tests(other.passed, `the tests of ${other.member}`)),
  ];
}

function checkLine(member: string, check: CheckResult): LogLine {
  return verdict(member, check.passed, `\`${check.command}\` ${describeCheck(check)}`);
}

function verdict(member: string, passed: boolean, text: string): LogLine {
  return { member, text, style: passed ? 'green' : 'red' };
}

function reviewLines(step: ReviewStep): LogLine[] {
  switch (step.step) {
    case 'change':
      return [{ member: HUB, text: `reviewing ${step.change.description} (${plural(step.change.files, 'file')})` }];
    case 'reviewer': {
      const { member, verdict } = step.reviewer;
      return verdict
        ? [{ member, text: `${verdict.replace('_', ' ')}, with ${plural(step.findings.length, 'finding')}` }]
        : [];
    }
    case 'findings':
      return [{ member: HUB, text: `${plural(step.findings.length, 'finding')} after merging` }];
    case 'examiner':
      return [
        { member: step.examiner.member, text: `examined ${step.verdicts.length} of ${plural(step.asked, 'finding')}` },
      ];
    case 'prover':
      return [
        { member: step.prover?.member ?? HUB, text: `${step.proof ? 'proved' : 'did not prove'} finding ${step.id}` },
      ];
  }
}
