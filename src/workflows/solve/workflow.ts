import { toFailure } from '../../common/errors.js';
import type { Hub } from '../../hub/hub.js';
import { seatMembers } from '../../runs/fallback/seats.js';
import { recoverJournals } from '../../workspaces/apply/recover.js';
import type { PrivateCopy } from '../../workspaces/copies/copy.js';
import { withThrowawayCopy } from '../../workspaces/copies/throwaway.js';
import { Versions } from '../../workspaces/copies/versions.js';
import { Checker } from '../checks/checker.js';
import { cancellationOf, type OpenWorkflow, type Workflow, type WorkflowStart } from '../workflow.js';
import { Attempt, type SharedByAttempts } from './attempt.js';
import { BASELINE_SOURCE, baselineWarnings, checkBaseline, findFlaky } from './baseline.js';
import { concludeSolve } from './outcome.js';
import { reviewByPeers } from './peer-review.js';
import { recoverSolve } from './recover.js';
import { checkSolveRequest, longestSeconds, type SolveTask } from './request.js';
import { patchSplitter } from './split-patch.js';
import { summarizeSolve } from './summary.js';
import { checkCodeAndTestsApart, crossCheck, type Suite } from './swap-tests.js';
import { SolveOutcome, SolveRequest, type SolveStep } from './types.js';

/** Has several agents attempt one task, blind to each other, and picks a patch by checks that the hub runs itself. */
export const solve: Workflow<SolveRequest, SolveOutcome> = {
  kind: 'solve',
  request: SolveRequest,
  outcome: SolveOutcome,
  run: runSolve,
  recover: recoverSolve,
  summarize: summarizeSolve,
};

async function runSolve(hub: Hub, request: SolveRequest, start: WorkflowStart): Promise<SolveOutcome> {
  const task = await checkSolveRequest(hub, request, start);
  const { cwd, repository } = task;
  const open = start.open({ cwd, title: task.prompt, mode: 'workspace_write', agentSeconds: longestSeconds(task) });
  const { context } = open;
  // The first checks can take minutes, which the caller of a job must not wait for.
  context.onAccepted?.(open.runId);
  context.onProgress?.('copying the project', BASELINE_SOURCE);
  // A copy must not be made of a checkout in which an apply was cut off halfway.
  await recoverJournals(hub.settings.stateDir);
  const solveFrom = async (copy: PrivateCopy, leftOut: string[]): Promise<SolveOutcome> =>
    runAttempts(await prepareShared(hub, task, copy, open), open.runId, [
      ...leftOut,
      ...task.warnings,
      ...(task.runner?.warnings ?? []),
    ]);
  return withThrowawayCopy(hub, { from: 'checkout', repository, cwd }, solveFrom, context.signal);
}

async function prepareShared(
  hub: Hub,
  task: SolveTask,
  start: PrivateCopy,
  open: OpenWorkflow,
): Promise<SharedByAttempts> {
  const { context, saveStep } = open;
  const { checks, project, runner, timeoutSeconds } = task;
  const versions = new Versions(start, { env: hub.env });
  const split = await patchSplitter(versions.git, start, [...checks, project.setup ?? ''], project.tests);
  const plan = { setup: project.setup, commands: checks, timeoutMs: timeoutSeconds * 1000 };
  const checker = runner && new Checker(hub, { start, versions, runner, plan, signal: context.signal });
  const { baseline, artefacts } = checker
    ? await checkBaseline(checker, start.base, project.setup && hub.redact(project.setup), context)
    : { baseline: { checks: [] }, artefacts: [] };
  return { hub, task, start, versions, split, checker, baseline, artefacts: new Set(artefacts), context, saveStep };
}

async function runAttempts(shared: SharedByAttempts, runId: string, copyWarnings: string[]): Promise<SolveOutcome> {
  const { hub, task, start, checker, baseline, context } = shared;
  const warnings = (): string[] => [...copyWarnings.map(hub.redact), ...baselineWarnings(baseline)];
  const saveBaseline = (): void =>
    shared.saveStep({ step: 'baseline', baseline, warnings: warnings() } satisfies SolveStep);
  saveBaseline();

  const suites = new Map<Attempt, Suite | undefined>();
  const seats = seatMembers(hub, task.members);
  const unfinished = new Set(seats);
  const working = seats.map(async (seat) => {
    const attempt = await Attempt.make(shared, seat);
    suites.set(attempt, await checkCodeAndTestsApart(attempt, baseline));
    unfinished.delete(seat);
    const others = [...unfinished].map(({ member }) => member.label).join(', ');
    // A job shows only the latest line, which must not read as if all were done.
    attempt.report(describeAttempt(attempt) + (others && `; waiting for ${others}`));
    return attempt;
  });
  // The second run of the starting state takes no time, since the agents are working meanwhile.
  const flaky = checker ? await findFlaky(checker, start.base, baseline).catch(() => []) : [];
  if (flaky.length > 0) {
    baseline.flaky = flaky;
    saveBaseline();
  }
  const attempts = await Promise.all(working);

  const usable = attempts.flatMap((attempt) => suites.get(attempt) ?? []);
  await Promise.all(
    attempts.map(async (attempt) => {
      await crossCheck(attempt, usable);
      attempt.report(describeAttempt(attempt));
    }),
  );
  const reviewUsages = [];
  // One patch at a time, or the reviewers would wait for slots longer than a run may.
  for (const attempt of task.review ? attempts : [])
    reviewUsages.push(...(await reviewByPeers(shared, attempt, attempts)));

  const candidates = attempts.map(({ candidate }) => candidate);
  const stoppedBy = context.signal.aborted ? toFailure(cancellationOf('solve')) : undefined;
  return concludeSolve({ runId, cwd: task.cwd, baseline, candidates, reviewUsages, warnings: warnings(), stoppedBy });
}

function describeAttempt({ candidate: { passed, changedFiles, status } }: Attempt): string {
  if (passed !== null) return passed ? 'passes the checks' : 'fails the checks';
  return changedFiles.length > 0 ? 'left a patch' : `${status}, with no patch`;
}
