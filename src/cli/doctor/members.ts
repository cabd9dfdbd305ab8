// The default members and the stand-ins.
import { AGENT_SETTINGS } from '../../config/agent-settings.js';
import type { Hub } from '../../hub/hub.js';
import { installedAgents, runnableAgents } from '../../hub/installed.js';
import { defaultMembers, memberProblems } from '../../runs/choose-members.js';
import { parseMember } from '../../runs/members.js';
import { fail, ok, warn, type Check } from './check.js';

export function checkMembers(hub: Hub): Check[] {
  if (installedAgents(hub).length === 0) return [];
  const runnable = runnableAgents(hub);
  const { fallback } = hub.settings;
  return [
    ...checkList(hub, 'defaultAgents', 'default agents', defaultMembers(hub), runnable),
    ...(fallback.length > 0 ? checkList(hub, 'fallback', 'fallback', fallback, runnable) : []),
  ];
}

function checkList(
  hub: Hub,
  key: 'defaultAgents' | 'fallback',
  title: string,
  members: string[],
  runnable: string[],
): Check[] {
  const problems = memberProblems(hub, key);
  if (problems.length > 0) return problems.map(({ message }) => fail(title, message, 'Correct it.'));
  const missing = members.filter((text) => !runnable.includes(parseMember(hub.agents, text).agent));
  if (missing.length === 0) return [ok(title, members.join(', '))];
  const { name } = AGENT_SETTINGS[key];
  return [
    warn(
      title,
      `${name} names what is not installed, or lacks the sandbox that it needs: ${missing.join(', ')}.`,
      `Install what is missing, or take that member out of ${name}.`,
    ),
  ];
}
