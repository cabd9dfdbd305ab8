import { clip } from '../../common/text.js';
import { sumReported } from '../../common/usage.js';
import type { RunOutcome } from '../../records/outcomes.js';
import { givesUp } from './prompt.js';
import type { Evidence, Work } from './types.js';

const ANSWER_CHARS = 2000;

export function noEvidence(): Evidence {
  return {
    checks: [],
    passed: null,
    changedTests: [],
    passedOriginalTests: null,
    testsFailOnStart: null,
    keptTests: 0,
    crossChecks: [],
    codeLines: 0,
  };
}

/** The run that left a member's patch as it is. A follow-up that was refused never reached the worktree. */
export function patchRun([first, ...later]: readonly [RunOutcome, ...RunOutcome[]]): RunOutcome {
  return later.findLast(({ changedFiles }) => changedFiles !== undefined) ?? first;
}

/** What a member's first turn and its follow-ups add up to. */
export function describeWork(member: string, runs: readonly [RunOutcome, ...RunOutcome[]]): Work {
  const { runId, changedFiles = [], diffSummary = { files: 0, insertions: 0, deletions: 0 } } = patchRun(runs);
  const { status, failure, finalMessage } = runs.at(-1) ?? runs[0];
  const usages = runs.flatMap(({ usage }) => usage ?? []);
  const gaveUp = givesUp(finalMessage) || undefined;
  return {
    member,
    model: runs[0].model,
    fallbackFrom: runs[0].fallbackFrom,
    runId,
    status,
    sessionId: runs.findLast(({ sessionId }) => sessionId)?.sessionId ?? undefined,
    changedFiles,
    diffSummary,
    usage: sumReported(usages),
    durationMs: runs.reduce((sum, { durationMs }) => sum + durationMs, 0),
    rounds: runs.length - 1,
    gaveUp,
    answer: finalMessage && (gaveUp ?? changedFiles.length === 0) ? clip(finalMessage, ANSWER_CHARS) : undefined,
    failure,
    warnings: [...new Set(runs.flatMap(({ warnings }) => warnings))],
  };
}
