// Who takes part in a group: those whom the call names, else the settings, else what is installed.
import { HubError } from '../common/errors.js';
import { AGENT_SETTINGS } from '../config/agent-settings.js';
import type { SettingProblem } from '../config/setting.js';
import type { Hub } from '../hub/hub.js';
import { runnableAgents } from '../hub/installed.js';
import { isAgentMember, MAX_MEMBERS, parseMember, type Member } from './members.js';

/** The default wherever both are installed, and those who are reported missing where no agent is. */
export const USUAL_PAIR = ['codex', 'opencode'];

export function chooseMembers(hub: Hub, list: readonly string[] = []): Member[] {
  const named = list.filter((text) => text.trim());
  // The file that cannot be read may declare a member.
  if (hub.refusal && named.some((text) => !isAgentMember(hub.agents, text))) throw hub.refusal;
  if (named.length > MAX_MEMBERS)
    throw new HubError('invalid_argument', `At most ${MAX_MEMBERS} agents can take part.`);
  if (named.length > 0) return named.map((text) => parseMember(hub.agents, text));
  const [problem] = memberProblems(hub, 'defaultAgents');
  if (problem) throw new HubError('invalid_setting', problem.message);
  return defaultMembers(hub).map((text) => parseMember(hub.agents, text));
}

export function defaultMembers(hub: Hub): string[] {
  if (hub.settings.defaultAgents.length > 0) return hub.settings.defaultAgents;
  const installed = runnableAgents(hub);
  const takesPair = installed.length === 0 || USUAL_PAIR.every((name) => installed.includes(name));
  return takesPair ? USUAL_PAIR : installed.slice(0, 2);
}

/** The mistakes in a setting that lists members. Only the table of agents can show them. */
export function memberProblems({ settings, agents }: Hub, key: 'defaultAgents' | 'fallback'): SettingProblem[] {
  const { name } = AGENT_SETTINGS[key];
  const messages = settings[key]
    .filter((text) => !isAgentMember(agents, text))
    .map((text) => `${name} names "${text}", which is no agent. Separate ${agents.names.join(', ')} by commas.`);
  if (key === 'defaultAgents' && settings[key].length > MAX_MEMBERS)
    messages.push(`${name} names more than ${MAX_MEMBERS} members.`);
  return messages.map((message) => ({ name, message }));
}
