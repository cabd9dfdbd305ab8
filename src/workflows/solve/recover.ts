import type { Hub } from '../../hub/hub.js';
import type { UnfinishedWork } from '../workflow.js';
import { describeWork, noEvidence } from './candidate.js';
import { concludeSolve } from './outcome.js';
import { SolveStep, type Candidate, type SolveOutcome } from './types.js';

/** Every member's patch, with what the hub had found of it so far. */
export function recoverSolve(
  hub: Hub,
  { runId, cwd, failure, members, readSteps }: UnfinishedWork,
): SolveOutcome | undefined {
  const steps = readSteps(SolveStep);
  const start = steps.findLast((step) => step.step === 'baseline');
  if (!start) return undefined;
  const evidence = new Map(steps.filter((step) => step.step === 'evidence').map((step) => [step.runId, step.evidence]));
  const turns = members.filter(({ run }) => run.mode === 'workspace_write');
  const candidates = [...new Set(turns.map(({ member }) => member))].flatMap((label): Candidate[] => {
    const [first, ...later] = turns.filter(({ member }) => member === label).map(({ run }) => run);
    if (!first) return [];
    const work = describeWork(hub.redact(label), [first, ...later]);
    return [{ ...work, ...(evidence.get(work.runId) ?? noEvidence()) }];
  });
  const reviewUsages = members.flatMap(({ run }) => (run.mode === 'read_only' ? (run.usage ?? []) : []));
  const { baseline, warnings } = start;
  return concludeSolve({ runId, cwd, baseline, warnings, candidates, reviewUsages, stoppedBy: failure });
}
