import { join } from 'node:path';
import { HubError } from '../../common/errors.js';
import { listDirectory } from '../../common/files.js';
import type { Task } from '../agent.js';

/** An organisation's hooks, which no setting switches off. */
const POLICY_HOOKS = '/etc/github-copilot/policy.d';

/** Throws where only the hub's sandbox could enforce the run's mode, and there is none. */
export function requireEnforceableMode({ write, sandboxed }: Task): void {
  if (sandboxed) return;
  if (write) throw refusal('by itself it also writes in .git');
  const hooks = listDirectory(POLICY_HOOKS).find((name) => name.endsWith('.json'));
  if (hooks !== undefined) throw refusal(`it runs the hooks in ${join(POLICY_HOOKS, hooks)}`);
}

function refusal(reason: string): HubError {
  return new HubError(
    'sandbox_unavailable',
    `Without its sandbox, the hub cannot limit what Copilot CLI changes: ${reason}.`,
    process.platform === 'linux'
      ? 'Install bubblewrap and leave AGENT_SANDBOX unset, or use another agent.'
      : 'Use another agent. Or set AGENT_SANDBOX=required on macOS, or run the hub in WSL 2 on Windows.',
  );
}
