import { installedPrograms } from '../agents/resolve.js';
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
