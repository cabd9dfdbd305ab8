import type { AgentTable } from '../agents/table.js';
import type { FallbackFrom } from '../records/schemas.js';
import type { Payer } from '../records/spend/quotas.js';
import type { RunRequest } from './request.js';

export const MAX_MEMBERS = 8;

export interface Member {
  agent: string;
  model?: string;
  /** `NAME` or `NAME:MODEL`. */
  label: string;
  /** For a model behind an API, whose provider is in `agent`. */
  payer?: Payer;
  /** Set on a stand-in. */
  fallbackFrom?: FallbackFrom;
}

/** A model id may hold colons of its own. */
export function parseMember(agents: AgentTable, text: string): Member {
  const [name = '', ...rest] = text.split(':');
  return memberOf(agents.require(name).name, rest.join(':').trim() || undefined);
}

export function memberOf(agent: string, model?: string): Member {
  return model === undefined ? { agent, label: agent } : { agent, model, label: `${agent}:${model}` };
}

export function isAgentMember(agents: AgentTable, text: string): boolean {
  return agents.find(text.split(':', 1)[0] ?? '') !== undefined;
}

/** The part of a request that says who is asked. An effort was chosen for those who were named, and not for a stand-in. */
export function addressedTo(
  { agent, model, label, fallbackFrom }: Member,
  effort?: string,
): Pick<RunRequest, 'agent' | 'model' | 'label' | 'effort'> {
  return { agent, model, label, effort: fallbackFrom ? undefined : effort };
}

/** A member that is named twice takes part twice, and its label tells the two apart. */
export function numberRepeats(members: Member[]): Member[] {
  return members.map((member, index) => {
    const earlier = members.slice(0, index).filter(({ label }) => label === member.label).length;
    return earlier === 0 ? member : { ...member, label: `${member.label} #${earlier + 1}` };
  });
}
