import { installedPrograms } from '../agents/resolve.js';
import { isSandboxInstalled } from '../process/sandbox/choose.js';
import type { Hub } from './hub.js';

/** The agents whose CLI can be found, in the table's order. No process is started. */
export function installedAgents({ env, agents }: Hub): string[] {
  return agents.all
    .filter((agent) => {
      try {
        return !installedPrograms(agent, env).next().done;
      } catch {
        return false;
      }
    })
    .map(({ name }) => name);
}

/** The installed agents, less the declared ones where those would be refused for want of a sandbox. */
export function runnableAgents(hub: Hub): string[] {
  const { agents, settings, env } = hub;
  return installedAgents(hub).filter(
    (name) => !agents.require(name).declared || isSandboxInstalled(settings.sandbox, env),
  );
}
