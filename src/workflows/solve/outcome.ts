import type { Failure } from '../../common/errors.js';
import { sumReported, type TokenUsage } from '../../common/usage.js';
import { statusAfter } from '../../records/outcomes.js';
import { sameModelWarnings } from '../../runs/same-model.js';
import { rank, shortfallOf } from './rank.js';
import { reasonFor, reasonForNone } from './reason.js';
import type { Baseline, Candidate, SolveOutcome } from './types.js';

const CUT_SHORT = 'The solve did not reach its end, so it recommends none. The patches so far were saved.';

export interface SolveFacts extends Pick<SolveOutcome, 'runId' | 'cwd' | 'warnings'> {
  baseline: Baseline;
  candidates: Candidate[];
  reviewUsages: TokenUsage[];
  /** Why the solve was cut short, if it was. */
  stoppedBy?: Failure;
}

/** Ranks the candidates, and recommends one or none. */
export function concludeSolve({ candidates: unranked, reviewUsages, stoppedBy, ...facts }: SolveFacts): SolveOutcome {
  const { baseline } = facts;
  const { candidates, shared } = separateSharedWarnings(rank(unranked, baseline), facts.warnings);
  const [best, ...others] = candidates;
  const winner = best && !stoppedBy && !shortfallOf(best, baseline) ? best : undefined;
  const failure = stoppedBy ?? nobodyWorked(candidates);
  const usages = [...candidates.flatMap(({ usage }) => usage ?? []), ...reviewUsages];
  return {
    kind: 'solve',
    ...facts,
    status: stoppedBy ? statusAfter(stoppedBy) : failure ? 'failed' : 'succeeded',
    failure,
    candidates,
    recommended: winner?.runId ?? null,
    reason: winner ? reasonFor(winner, others, baseline) : stoppedBy ? CUT_SHORT : reasonForNone(candidates, baseline),
    usage: sumReported(usages),
    warnings: [...shared, ...sameModelWarnings(unranked.filter(({ changedFiles }) => changedFiles.length > 0))],
  };
}

/** A warning that all of several candidates have is said once, for the solve. */
function separateSharedWarnings(all: Candidate[], ofSolve: string[]): { candidates: Candidate[]; shared: string[] } {
  const isOfAll = (warning: string): boolean =>
    all.length > 1 && all.every(({ warnings }) => warnings.includes(warning));
  const shared = new Set([...ofSolve, ...all.flatMap(({ warnings }) => warnings.filter(isOfAll))]);
  const candidates = all.map((each) => ({
    ...each,
    warnings: each.warnings.filter((warning) => !shared.has(warning)),
  }));
  return { candidates, shared: [...shared] };
}

function nobodyWorked(candidates: Candidate[]): Failure | undefined {
  const first = candidates[0]?.failure;
  if (!first || candidates.some(({ failure, changedFiles }) => !failure || changedFiles.length > 0)) return undefined;
  const causes = candidates.map(({ member, failure }) => `${member}: ${failure?.code ?? ''}`);
  return { ...first, message: `No agent made an attempt (${causes.join(', ')}).` };
}
