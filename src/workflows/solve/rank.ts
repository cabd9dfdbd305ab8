import type { Baseline, Candidate } from './types.js';

/** Why a candidate cannot be recommended. */
export type Shortfall = 'gave_up' | 'no_patch' | 'unchecked' | 'fails' | 'needs_own_tests' | 'shows_nothing';

/** What can put one candidate ahead of another, in the order in which it counts. */
const CRITERIA = ['eligibility', 'checks', 'crossChecks', 'suspicion', 'findings', 'size', 'ownTests'] as const;
export type Criterion = (typeof CRITERIA)[number];

/** Undefined for a candidate that may be recommended. */
export function shortfallOf(candidate: Candidate, baseline: Baseline): Shortfall | undefined {
  const { gaveUp, changedFiles, passed, passedOriginalTests, testsFailOnStart } = candidate;
  if (gaveUp) return 'gave_up';
  if (changedFiles.length === 0) return 'no_patch';
  if (passed === false) return 'fails';
  if (passed === null || passedOriginalTests === null) return 'unchecked';
  if (!passedOriginalTests && crossChecks(candidate, true).length === 0) return 'needs_own_tests';
  return fixedChecks(candidate, baseline).length > 0 || testsFailOnStart ? undefined : 'shows_nothing';
}

/** The checks that fail on the starting state, and that a passing candidate's code turns, on tests that are not its own. */
export function fixedChecks(candidate: Candidate, { checks, flaky = [] }: Baseline): string[] {
  const metOthersTests =
    (candidate.passedOriginalTests && candidate.keptTests === 0) || crossChecks(candidate, true).length > 0;
  const failing = checks.filter(({ command, passed }) => !passed && !flaky.includes(command));
  return metOthersTests ? failing.map(({ command }) => command) : [];
}

/** The members whose tests the candidate passes, or fails. */
export function crossChecks(candidate: Candidate, passed: boolean): string[] {
  return candidate.crossChecks.filter((check) => check.passed === passed).map(({ member }) => member);
}

/** A finding whose quote is not in the code may be invented, and does not count. */
export function severeFindings({ findings = [] }: Candidate): number {
  return findings.filter(
    ({ severity, citation }) => ['critical', 'high'].includes(severity) && citation !== 'not_found',
  ).length;
}

/** Best first. Equals stay in the order of the members. */
export function rank(candidates: readonly Candidate[], baseline: Baseline): Candidate[] {
  return candidates.toSorted((a, b) => {
    const criterion = decidingCriterion(a, b, baseline);
    return criterion ? penalties(a, baseline)[criterion] - penalties(b, baseline)[criterion] : 0;
  });
}

/** The first criterion by which two candidates differ. */
export function decidingCriterion(a: Candidate, b: Candidate, baseline: Baseline): Criterion | undefined {
  const [first, second] = [penalties(a, baseline), penalties(b, baseline)];
  return CRITERIA.find((criterion) => first[criterion] !== second[criterion]);
}

function penalties(candidate: Candidate, baseline: Baseline): Record<Criterion, number> {
  const { changedFiles, checks, passed, passedOriginalTests, codeLines, testsFailOnStart } = candidate;
  const failedChecks = checks.filter((check) => !check.passed).length;
  return {
    eligibility: !shortfallOf(candidate, baseline) ? 0 : changedFiles.length > 0 ? 1 : 2,
    checks: passed === null ? Number.MAX_SAFE_INTEGER : passed ? Number(!passedOriginalTests) : 1 + failedChecks,
    // Failures are counted, not passes: a member that wrote tests meets one suite fewer than one that wrote none.
    crossChecks: crossChecks(candidate, false).length,
    suspicion: Number(candidate.suspectFiles !== undefined),
    findings: severeFindings(candidate),
    size: codeLines,
    ownTests: Number(!testsFailOnStart),
  };
}
