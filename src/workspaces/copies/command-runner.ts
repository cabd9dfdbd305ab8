import type { Hub } from '../../hub/hub.js';
import { findBubblewrap, type CommandOutcome, type CommandRequest } from '../../process/sandbox/confined-command.js';
import type { PrivateCopy } from './copy.js';
import { runInCopy } from './run-in-copy.js';

/** How this machine runs a project's commands in private copies. */
export interface CommandRunner {
  sandbox: 'bubblewrap' | 'codex' | 'none';
  /** What it cannot hold a command to, for each result that rests on it. */
  warnings: string[];
  run(copy: PrivateCopy, request: Omit<CommandRequest, 'network'>): Promise<CommandOutcome>;
}

export interface RunnerOptions {
  /** The caller accepts no sandbox at all, if the user has allowed that. */
  mayBeUnsandboxed?: boolean;
  signal?: AbortSignal;
}

/** The best runner that works here. Throws `sandbox_unavailable` if there is none. */
export async function findCommandRunner(hub: Hub, { signal }: RunnerOptions = {}): Promise<CommandRunner> {
  signal?.throwIfAborted();
  await findBubblewrap({ sandbox: hub.settings.sandbox, env: hub.env });
  return { sandbox: 'bubblewrap', warnings: [], run: (copy, request) => runInCopy(hub, copy, request) };
}
