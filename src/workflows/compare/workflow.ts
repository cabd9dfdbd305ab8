import { head } from '../../common/text.js';
import { authorizeDirectory } from '../../policy/allowlist.js';
import { REDACTION_WARNING } from '../../policy/redact.js';
import type { CallContext, Hub } from '../../hub/hub.js';
import { compareEntry, parseMembers, type Member } from '../../runs/members.js';
import { runAgent } from '../../runs/run-agent.js';
import { runGroup } from '../run-workflow.js';
import type { CompareEntry, CompareResult, RunStatus } from '../../records/types.js';

const PREVIEW_CHARS = 120;
const NOTE = 'The answers are independent and are not ranked. Check each against the code before relying on it.';

export interface CompareRequest {
  prompt: string;
  cwd: string;
  /** `NAME` or `NAME:MODEL`. Without it, the default agents answer, each under its own name. */
  agents?: string[];
  /** By agent, for members that name no model. */
  models?: Record<string, string | undefined>;
  parallel?: boolean;
  timeoutSeconds?: number;
}

/** Puts one prompt to several agents, read-only and blind to each other. */
export async function compare(hub: Hub, request: CompareRequest, context: CallContext): Promise<CompareResult> {
  const { prompt, cwd, parallel = true } = request;
  const members = parseMembers(hub.agents, request.agents);
  return runGroup(
    hub,
    { kind: 'compare', cwd: allowedPath(hub, cwd), title: prompt, request },
    context,
    async (inner, runId) => {
      const ask = (member: Member): Promise<CompareEntry> => askMember(hub, request, member, inner);
      const entries: CompareEntry[] = parallel ? await Promise.all(members.map(ask)) : [];
      for (const member of members.slice(entries.length)) entries.push(await ask(member));

      const answered: RunStatus = entries.some(({ ok }) => ok) ? 'succeeded' : 'failed';
      const preview = head(hub.redact(prompt), PREVIEW_CHARS);
      const wasRedacted =
        preview !== head(prompt, PREVIEW_CHARS) ||
        entries.some(({ result }) => result.warnings.includes(REDACTION_WARNING));
      return {
        runId,
        status: inner.signal.aborted ? 'cancelled' : answered,
        prompt_preview: preview,
        cwd,
        parallel,
        note: NOTE,
        ...(wasRedacted && { warnings: [REDACTION_WARNING] }),
        ...(request.agents ? { results: entries } : Object.fromEntries(entries.map((entry) => [entry.member, entry]))),
      };
    },
  );
}

async function askMember(
  hub: Hub,
  request: CompareRequest,
  member: Member,
  context: CallContext,
): Promise<CompareEntry> {
  const { prompt, cwd, timeoutSeconds } = request;
  const model = member.model ?? request.models?.[member.agent];
  const result = await runAgent(hub, { ...member, model, prompt, cwd, timeoutSeconds, mode: 'read_only' }, context);
  return compareEntry(member.label, result);
}

/** A refusal is reported by each member. */
function allowedPath({ settings }: Hub, cwd: string): string | undefined {
  try {
    return authorizeDirectory(settings.allowedRoots, cwd);
  } catch {
    return undefined;
  }
}
