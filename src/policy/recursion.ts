import { HubError } from '../common/errors.js';
import type { Env } from '../config/setting.js';
import { platform } from '../process/platform/choose.js';
import { lookUp } from '../process/process-table.js';
import { RUN_MARKER } from '../process/tree-members.js';

const MAX_ANCESTORS = 64;

let descendsFromRun: boolean | undefined;

export async function assertNotNested(env: Env): Promise<void> {
  if (env[RUN_MARKER] || (descendsFromRun ??= await hasMarkedAncestor())) {
    throw new HubError('recursion_blocked', 'This hub was started by an agent that a hub is running.');
  }
}

/**
 * A CLI may start its MCP servers with a bare environment, so the marker is looked for in the ancestors too.
 * Undefined if they could not be listed, so that the next call looks again.
 */
async function hasMarkedAncestor(): Promise<boolean | undefined> {
  if (!platform.showsEnvironments) return false;
  for (let depth = 0, pid = process.ppid; pid > 0 && depth < MAX_ANCESTORS; depth++) {
    const listing = await lookUp(pid);
    if (!listing) return undefined;
    if (listing[0]?.environment().includes(`${RUN_MARKER}=`)) return true;
    pid = listing[0]?.parent ?? 0;
  }
  return false;
}
