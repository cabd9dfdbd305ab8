import { SolveOutcome } from './types.js';

const Recommendation = SolveOutcome.pick({ kind: true, recommended: true });

/** The run whose patch a solve's own id stands for. Undefined if it recommends none, or if `outcome` is no solve's. */
export function recommendedRunId(outcome: object | undefined): string | undefined {
  return Recommendation.safeParse(outcome).data?.recommended ?? undefined;
}
