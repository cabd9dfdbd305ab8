import { resolveExecutable } from '../agents/resolve.js';
import { AGENTS } from '../agents/table.js';
import type { Hub } from './hub.js';

/** The agents whose CLI can be found, in the table's order. No process is started. */
export function installedAgents({ env }: Hub): string[] {
  return AGENTS.filter((agent) => {
    try {
      return Boolean(resolveExecutable(agent, env));
    } catch {
      return false;
    }
  }).map(({ name }) => name);
}
