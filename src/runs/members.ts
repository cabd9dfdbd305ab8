import { DEFAULT_MEMBERS, type AgentTable } from '../agents/table.js';
import { HubError } from '../common/errors.js';

export const MAX_MEMBERS = 8;

export interface Member {
  agent: string;
  model?: string;
  /** `NAME` or `NAME:MODEL`. */
  label: string;
}

/** A model id may hold colons of its own. */
export function parseMember(agents: AgentTable, text: string): Member {
  const [name = '', ...rest] = text.split(':');
  const agent = agents.require(name).name;
  const model = rest.join(':').trim();
  return model ? { agent, model, label: `${agent}:${model}` } : { agent, label: agent };
}

export function isAgentMember(agents: AgentTable, text: string): boolean {
  return agents.find(text.split(':', 1)[0] ?? '') !== undefined;
}

export function parseMembers(agents: AgentTable, list: readonly string[] = []): Member[] {
  const named = list.filter((text) => text.trim());
  if (named.length > MAX_MEMBERS)
    throw new HubError('invalid_argument', `At most ${MAX_MEMBERS} agents can take part.`);
  return (named.length > 0 ? named : DEFAULT_MEMBERS).map((text) => parseMember(agents, text));
}

/** A member that is named twice takes part twice, and its label tells the two apart. */
export function numberRepeats(members: Member[]): Member[] {
  return members.map((member, index) => {
    const earlier = members.slice(0, index).filter(({ label }) => label === member.label).length;
    return earlier === 0 ? member : { ...member, label: `${member.label} #${earlier + 1}` };
  });
}
