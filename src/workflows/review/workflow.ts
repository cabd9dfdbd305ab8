import { toFailure, type ErrorInfo, type Failure } from '../../common/errors.js';
import { realStateDir, type Hub } from '../../hub/hub.js';
import { seatMembers } from '../../runs/fallback/seats.js';
import { cancellationOf, type Summary, type Workflow, type WorkflowStart } from '../workflow.js';
import { runEnds } from './change/run-patch.js';
import { withChange, type ChangeCall } from './change/with-change.js';
import { conductReview } from './conduct.js';
import { saveDiff } from './evidence.js';
import { saveLayout } from './formats/layout.js';
import { reviewMarkdown } from './markdown.js';
import { concludeReview } from './outcome.js';
import { preparePanel } from './panel.js';
import { recoverReview } from './recover.js';
import { longestSeconds, planReview } from './request.js';
import { withReviewedFiles } from './reviewed-copy.js';
import { ReviewOutcome, ReviewRequest, type Severity, type Turn } from './types.js';

/** Has several agents review a git change, read-only and blind to each other, and then checks what they found. */
export const review: Workflow<ReviewRequest, ReviewOutcome> = {
  kind: 'review',
  request: ReviewRequest,
  outcome: ReviewOutcome,
  run: runReview,
  recover: recoverReview,
  summarize: summarizeReview,
};

async function runReview(hub: Hub, request: ReviewRequest, start: WorkflowStart): Promise<ReviewOutcome> {
  const plan = await planReview(hub, request, start);
  const { cwd, members, timeoutSeconds, minReviewers } = plan;
  const call: ChangeCall = {
    env: hub.env,
    signal: start.signal,
    allowedRoots: hub.settings.allowedRoots,
    stateDir: realStateDir(hub),
    earlierBase: plan.previous?.identity?.base,
    runEnds: (repository, runId) => runEnds(hub, start.recall, repository, runId),
  };
  return withChange({ ...request, cwd }, call, async (change) => {
    const mode = plan.verify === 'prove' ? 'workspace_write' : 'read_only';
    const { runId, ...open } = start.open({ cwd, title: change.description, mode, agentSeconds: longestSeconds(plan) });
    const record = { ...open, saveDiff: (diff: string) => saveDiff(hub.settings.stateDir, runId, diff) };
    await saveLayout(hub.settings.stateDir, runId, change);
    const task = {
      change,
      seats: seatMembers(hub, members),
      focus: request.focus,
      effort: request.effort,
      timeoutSeconds,
    };
    const steps = await withReviewedFiles(hub, change, open.context.signal, async (files) =>
      conductReview(await preparePanel(hub, { ...task, ...files }, record), plan),
    );
    const stoppedBy = open.context.signal.aborted ? toFailure(cancellationOf('review')) : undefined;
    return concludeReview(hub, { runId, cwd, ...steps, minReviewers, stoppedBy });
  });
}

function summarizeReview(outcome: ReviewOutcome, word: (failure: Failure) => ErrorInfo): Summary {
  const { change, findings, previous, fixed, dismissed, reviewers, examiners, provers } = outcome;
  const worded = ({ failure, ...turn }: Turn): object => ({ ...turn, error: failure && word(failure) });
  return {
    fields: {
      change,
      // Of all findings, also where a result that was cut to fit lists fewer.
      counts: countBySeverity(outcome),
      findings,
      previous,
      fixed,
      dismissed,
      reviewers: reviewers.map(worded),
      examiners: examiners?.map(worded),
      provers: provers?.map(worded),
    },
    markdown: () => reviewMarkdown(outcome, word),
  };
}

function countBySeverity({ findings }: ReviewOutcome): Record<Severity, number> {
  const count = (level: Severity): number => findings.filter(({ severity }) => severity === level).length;
  return { critical: count('critical'), high: count('high'), medium: count('medium'), low: count('low') };
}
