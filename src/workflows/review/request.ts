import { hasCode, HubError } from '../../common/errors.js';
import { plural } from '../../common/text.js';
import type { VerifyLevel } from '../../config/agent-settings.js';
import type { Hub } from '../../hub/hub.js';
import { authorizeDirectory } from '../../policy/allowlist.js';
import { assertWriteAllowed } from '../../policy/write-gate.js';
import { chooseMembers } from '../../runs/choose-members.js';
import { numberRepeats, type Member } from '../../runs/members.js';
import { timeLimitSeconds } from '../../runs/turn/check-request.js';
import { findCommandRunner, type CommandRunner } from '../../workspaces/copies/command-runner.js';
import type { WorkflowStart } from '../workflow.js';
import { REPAIR_SECONDS } from './ask-member.js';
import { findPrevious, type Previous } from './memory/previous.js';
import { MAX_PROVEN } from './prove/ask-provers.js';
import { TEST_SECONDS, TRIALS } from './prove/try-proof.js';
import { REVIEW_TIMEOUT_SECONDS } from './terms.js';
import type { ReviewRequest } from './types.js';

/** A request that has passed every check that costs nothing, with its defaults filled in. */
export interface ReviewPlan {
  cwd: string;
  members: Member[];
  minReviewers: number;
  timeoutSeconds: number;
  verify: VerifyLevel;
  /** Present exactly if the review proves. */
  runner?: CommandRunner;
  previous?: Previous;
  warnings: string[];
}

export async function planReview(hub: Hub, request: ReviewRequest, start: WorkflowStart): Promise<ReviewPlan> {
  const cwd = authorizeDirectory(hub.settings.allowedRoots, request.cwd);
  const members = numberRepeats(chooseMembers(hub, request.agents));
  const { minReviewers = 1 } = request;
  if (minReviewers > members.length) {
    const message = `${minReviewers} reviews are wanted, but only ${plural(members.length, 'agent')} would be asked.`;
    throw new HubError('invalid_argument', message, 'Name more agents, or ask for fewer reviews.');
  }
  const wantedSeconds = request.timeoutSeconds ?? (start.background ? undefined : REVIEW_TIMEOUT_SECONDS);
  const timeoutSeconds = timeLimitSeconds(hub, wantedSeconds, start);
  const previous = await findPrevious(hub, request, cwd, start);
  const { warnings, ...level } = await chooseLevel(hub, request.verify, start.signal);
  if (request.previous?.trim() && !previous)
    warnings.push('There is no earlier review of this directory, so this is the first.');
  return { cwd, members, minReviewers, timeoutSeconds, previous, warnings, ...level };
}

/** The sum of the time limits of all that a review can start. */
export function longestSeconds({ members, timeoutSeconds, verify }: ReviewPlan): number {
  const turn = timeoutSeconds + Math.min(timeoutSeconds, REPAIR_SECONDS);
  // Each trial runs the set-up and the test, without the fix and with it, and one more shows that the test is run.
  const proof = turn + (TRIALS + 1) * 4 * Math.min(timeoutSeconds, TEST_SECONDS);
  return (
    members.length * turn * (verify === 'none' ? 1 : 2) +
    (verify === 'prove' ? MAX_PROVEN * proof + members.length * turn : 0)
  );
}

/** A call that asks for proofs is refused where there can be none. A setting that asks for them gives way, with a warning. */
async function chooseLevel(
  hub: Hub,
  asked: VerifyLevel | undefined,
  signal: AbortSignal,
): Promise<Pick<ReviewPlan, 'verify' | 'runner' | 'warnings'>> {
  const verify = asked ?? hub.settings.reviewVerify;
  if (verify !== 'prove') return { verify, warnings: [] };
  try {
    assertWriteAllowed(hub.settings);
    const runner = await findCommandRunner(hub, { signal });
    return { verify, runner, warnings: [...runner.warnings] };
  } catch (error) {
    if (asked || !(hasCode(error, 'write_not_allowed') || hasCode(error, 'sandbox_unavailable'))) throw error;
    return {
      verify: 'examine',
      warnings: [`AGENT_REVIEW_VERIFY is prove, but the findings were only examined. ${error.message}`],
    };
  }
}
