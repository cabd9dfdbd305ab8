import { toFailure } from '../../common/errors.js';
import { realStateDir, type Hub } from '../../hub/hub.js';
import { authorizeDirectory } from '../../policy/allowlist.js';
import { numberRepeats, parseMembers } from '../../runs/members.js';
import { timeLimitSeconds } from '../../runs/turn/check-request.js';
import { cancellationOf, type Workflow, type WorkflowStart } from '../workflow.js';
import { withChange } from './change/with-change.js';
import { saveDiff } from './evidence.js';
import { reviewMarkdown } from './markdown.js';
import { concludeReview, countBySeverity } from './outcome.js';
import { recoverReview } from './recover.js';
import { reviewChange } from './review-change.js';
import { REPAIR_SECONDS } from './reviewer.js';
import { REVIEW_TIMEOUT_SECONDS } from './terms.js';
import { ReviewOutcome, ReviewRequest } from './types.js';

/** Has several agents review a git change, read-only and blind to each other. */
export const review: Workflow<ReviewRequest, ReviewOutcome> = {
  kind: 'review',
  request: ReviewRequest,
  outcome: ReviewOutcome,
  run: runReview,
  recover: recoverReview,
  summarize: (outcome, word) => ({
    fields: {
      change: outcome.change,
      // Of all findings, also where a result that was cut to fit lists fewer.
      counts: countBySeverity(outcome),
      findings: outcome.findings,
      reviewers: outcome.reviewers.map(({ failure, ...reviewer }) => ({
        ...reviewer,
        error: failure && word(failure),
      })),
    },
    markdown: () => reviewMarkdown(outcome, word),
  }),
};

async function runReview(hub: Hub, request: ReviewRequest, start: WorkflowStart): Promise<ReviewOutcome> {
  const { allowedRoots } = hub.settings;
  const cwd = authorizeDirectory(allowedRoots, request.cwd);
  const members = numberRepeats(parseMembers(hub.agents, request.agents));
  const wantedSeconds = request.timeoutSeconds ?? (start.background ? undefined : REVIEW_TIMEOUT_SECONDS);
  const timeoutSeconds = timeLimitSeconds(hub, wantedSeconds, start);
  const agentSeconds = members.length * (timeoutSeconds + Math.min(timeoutSeconds, REPAIR_SECONDS));
  const call = { env: hub.env, signal: start.signal, allowedRoots, stateDir: realStateDir(hub) };
  return withChange({ ...request, cwd }, call, async (change) => {
    const { runId, ...open } = start.open({ cwd, title: change.description, agentSeconds });
    const record = { ...open, saveDiff: (diff: string) => saveDiff(hub.settings.stateDir, runId, diff) };
    const steps = await reviewChange(hub, { change, members, focus: request.focus, timeoutSeconds }, record);
    const stoppedBy = open.context.signal.aborted ? toFailure(cancellationOf('review')) : undefined;
    return concludeReview(hub, { runId, cwd, ...steps, stoppedBy });
  });
}
