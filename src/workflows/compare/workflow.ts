import * as z from 'zod';
import { head } from '../../common/text.js';
import type { Hub } from '../../hub/hub.js';
import { authorizeDirectory } from '../../policy/allowlist.js';
import { REDACTION_WARNING } from '../../policy/redact.js';
import { MemberRun, WorkflowOutcome } from '../../records/outcomes.js';
import { chooseMembers } from '../../runs/choose-members.js';
import { seatMembers, type Seat } from '../../runs/fallback/seats.js';
import { addressedTo } from '../../runs/members.js';
import { runAgent } from '../../runs/run-agent.js';
import { sameModelWarnings } from '../../runs/same-model.js';
import { timeLimitSeconds } from '../../runs/turn/check-request.js';
import type { Workflow, WorkflowStart } from '../workflow.js';
import { Absence, absencesOfPair } from './absences.js';

const PREVIEW_CHARS = 120;
const NOTE = 'The answers are independent and are not ranked. Check each against the code before relying on it.';

const CompareRequest = z.object({
  prompt: z.string(),
  cwd: z.string(),
  /** `NAME` or `NAME:MODEL`. Without it, the default agents answer. */
  agents: z.array(z.string()).optional(),
  /** By agent, for members that name no model. */
  models: z.record(z.string(), z.string().optional()).optional(),
  parallel: z.boolean().optional(),
  timeoutSeconds: z.number().optional(),
});
export type CompareRequest = z.infer<typeof CompareRequest>;

const CompareOutcome = WorkflowOutcome.extend({
  kind: z.literal('compare'),
  promptPreview: z.string(),
  parallel: z.boolean(),
  /** The caller named the members. */
  areMembersNamed: z.boolean(),
  members: z.array(MemberRun),
  /** Where the caller named nobody: why Codex or OpenCode is not among the members. */
  absences: z.array(Absence).optional(),
});
export type CompareOutcome = z.infer<typeof CompareOutcome>;

/** Puts one prompt to several agents, read-only and blind to each other. Its steps are their runs. */
export const compare: Workflow<CompareRequest, CompareOutcome> = {
  kind: 'compare',
  request: CompareRequest,
  outcome: CompareOutcome,
  run: runComparison,
  summarize: ({ parallel }) => ({ fields: { parallel }, note: NOTE }),
};

async function runComparison(hub: Hub, request: CompareRequest, start: WorkflowStart): Promise<CompareOutcome> {
  const { prompt, cwd, timeoutSeconds, parallel = true } = request;
  const asked = chooseMembers(hub, request.agents).map((member) => ({
    ...member,
    model: member.model ?? request.models?.[member.agent],
  }));
  const seats = seatMembers(hub, asked);
  const areMembersNamed = request.agents !== undefined;
  // The time limits add up even in parallel, since members wait for each other where slots are few.
  const agentSeconds = asked.length * timeLimitSeconds(hub, timeoutSeconds, start);
  const { runId, context } = start.open({ cwd: allowedPath(hub, cwd), title: prompt, agentSeconds });

  const ask = async (seat: Seat): Promise<MemberRun> => {
    const question = { ...addressedTo(seat.member), prompt, cwd, timeoutSeconds, mode: 'read_only' } as const;
    const run = await runAgent(hub, question, context, { seat });
    return { member: seat.member.label, run };
  };
  const members = parallel ? await Promise.all(seats.map(ask)) : [];
  for (const seat of seats.slice(members.length)) members.push(await ask(seat));

  const promptPreview = head(hub.redact(prompt), PREVIEW_CHARS);
  const wasRedacted =
    promptPreview !== head(prompt, PREVIEW_CHARS) ||
    members.some(({ run }) => run.warnings.includes(REDACTION_WARNING));
  const answered = members.filter(({ run }) => run.status === 'succeeded');
  const sameModels = sameModelWarnings(
    answered.map(({ member, run }) => ({ member: hub.redact(member), model: run.model })),
  );
  return {
    kind: 'compare',
    runId,
    status: context.signal.aborted ? 'cancelled' : answered.length > 0 ? 'succeeded' : 'failed',
    cwd,
    warnings: [...(wasRedacted ? [REDACTION_WARNING] : []), ...sameModels],
    promptPreview,
    parallel,
    areMembersNamed,
    members,
    absences: areMembersNamed ? undefined : absencesOfPair(hub, seats, cwd),
  };
}

/** Undefined for a directory that is not allowed, whose refusal each member's run reports. */
function allowedPath({ settings }: Hub, cwd: string): string | undefined {
  try {
    return authorizeDirectory(settings.allowedRoots, cwd);
  } catch {
    return undefined;
  }
}
