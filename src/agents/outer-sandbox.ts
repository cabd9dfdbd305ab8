import type { AgentSettings } from '../config/agent-settings.js';
import { findOuterSandbox, type SandboxChoice } from '../process/sandbox/choose.js';
import type { Cli } from './agent.js';

/** The hub's sandbox for a CLI that has its own, if the two nest and whatever shim starts the CLI works in there. */
export function findSandboxAround(cli: Cli, mode: AgentSettings['sandbox']): Promise<SandboxChoice> {
  const { command, args } = cli.executable;
  return findOuterSandbox(mode, cli.env, [command, ...args, '--version'], cli.signal);
}
