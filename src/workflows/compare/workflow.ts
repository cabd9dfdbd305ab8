import * as z from 'zod';
import { head } from '../../common/text.js';
import type { Hub } from '../../hub/hub.js';
import { authorizeDirectory } from '../../policy/allowlist.js';
import { REDACTION_WARNING } from '../../policy/redact.js';
import { MemberRun, WorkflowOutcome } from '../../records/outcomes.js';
import { parseMembers, type Member } from '../../runs/members.js';
import { runAgent } from '../../runs/run-agent.js';
import { timeLimitSeconds } from '../../runs/turn/check-request.js';
import type { Workflow, WorkflowStart } from '../workflow.js';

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
  const asked = parseMembers(hub.agents, request.agents);
  // Even in parallel they take turns where slots are few.
  const agentSeconds = asked.length * timeLimitSeconds(hub, timeoutSeconds, start);
  const { runId, context } = start.open({ cwd: allowedPath(hub, cwd), title: prompt, agentSeconds });

  const ask = async (member: Member): Promise<MemberRun> => {
    const model = member.model ?? request.models?.[member.agent];
    const run = await runAgent(hub, { ...member, model, prompt, cwd, timeoutSeconds, mode: 'read_only' }, context);
    return { member: member.label, run };
  };
  const members = parallel ? await Promise.all(asked.map(ask)) : [];
  for (const member of asked.slice(members.length)) members.push(await ask(member));

  const promptPreview = head(hub.redact(prompt), PREVIEW_CHARS);
  const wasRedacted =
    promptPreview !== head(prompt, PREVIEW_CHARS) ||
    members.some(({ run }) => run.warnings.includes(REDACTION_WARNING));
  const hasAnswer = members.some(({ run }) => run.status === 'succeeded');
  return {
    kind: 'compare',
    runId,
    status: context.signal.aborted ? 'cancelled' : hasAnswer ? 'succeeded' : 'failed',
    cwd,
    warnings: wasRedacted ? [REDACTION_WARNING] : [],
    promptPreview,
    parallel,
    areMembersNamed: request.agents !== undefined,
    members,
  };
}

/** A refusal is reported by each member. */
function allowedPath({ settings }: Hub, cwd: string): string | undefined {
  try {
    return authorizeDirectory(settings.allowedRoots, cwd);
  } catch {
    return undefined;
  }
}
