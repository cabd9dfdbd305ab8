import { HubError } from '../common/errors.js';
import type { Env } from '../config/setting.js';
import { listProcesses } from '../process/process-table.js';
import { RUN_MARKER } from '../process/tree.js';

const MAX_ANCESTORS = 64;

let descendsFromRun: boolean | undefined;

export function assertNotNested(env: Env): void {
  if (env[RUN_MARKER] || (descendsFromRun ??= hasMarkedAncestor())) {
    throw new HubError('recursion_blocked', 'This hub was started by an agent that a hub is running.');
  }
}

/** A CLI may start its MCP servers with a bare environment, so the marker is looked for in the ancestors too. */
function hasMarkedAncestor(): boolean {
  if (process.platform === 'win32') return false;
  let [entry] = listProcesses(process.ppid);
  for (let depth = 0; entry && depth < MAX_ANCESTORS; depth++) {
    if (entry.environment().includes(`${RUN_MARKER}=`)) return true;
    [entry] = entry.parent > 0 ? listProcesses(entry.parent) : [];
  }
  return false;
}
