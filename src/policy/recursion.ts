import { HubError } from '../common/errors.js';
import type { Env } from '../config/setting.js';
import { lookUpSync } from '../process/process-table.js';
import { RUN_MARKER } from '../process/tree.js';

const MAX_ANCESTORS = 64;

let descendsFromRun: boolean | undefined;

export function assertNotNested(env: Env): void {
  if (env[RUN_MARKER] || (descendsFromRun ??= hasMarkedAncestor())) {
    throw new HubError('recursion_blocked', 'This hub was started by an agent that a hub is running.');
  }
}

/**
 * A CLI may start its MCP servers with a bare environment, so the marker is looked for in the ancestors too.
 * Undefined if they could not be listed, so that the next call looks again.
 */
function hasMarkedAncestor(): boolean | undefined {
  if (process.platform === 'win32') return false;
  for (let depth = 0, pid = process.ppid; pid > 0 && depth < MAX_ANCESTORS; depth++) {
    const listing = lookUpSync(pid);
    if (!listing) return undefined;
    if (listing[0]?.environment().includes(`${RUN_MARKER}=`)) return true;
    pid = listing[0]?.parent ?? 0;
  }
  return false;
}
