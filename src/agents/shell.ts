import { isInside, realPathOrGiven } from '../common/paths.js';
import type { Env } from '../config/setting.js';
import { pathFolders } from '../process/find-program.js';
import type { Task } from './agent.js';

/** How a write run's commands are held, for a CLI with no sandbox of its own. */
export type ShellPlan =
  /** They share the CLI's sandbox, and with it the network and the CLI's login. */
  | { kind: 'shared' }
  /** The CLI must start them with `program`, which takes the arguments of bash. */
  | { kind: 'confined'; program: string }
  | { kind: 'none'; reason: string; fix: string };

/** What the user's rules let a path be used for. */
export type PathLimit = 'hidden' | 'read' | 'write';

/** For a CLI whose settings ask for a sandbox of its own, in a run whose commands would share the CLI's. */
export const OWN_SANDBOX_WANTED: ShellPlan = {
  kind: 'none',
  reason: 'its settings ask for its own sandbox around commands, which the hub does not start',
  fix: "Unset AGENT_ALLOW_NETWORK to give it one in the hub's sandbox.",
};

export function mayHaveShell({ shell }: Task): boolean {
  return shell !== undefined && shell.kind !== 'none';
}

export function confinedShell({ shell }: Task): string | undefined {
  return shell?.kind === 'confined' ? shell.program : undefined;
}

/** The warning of a write run that had no shell. */
export function noShellWarnings(title: string, shell: ShellPlan | undefined): string[] {
  if (shell?.kind !== 'none') return [];
  return [`${title} had no shell, so it could run no tests: ${shell.reason.replace(/\.$/, '')}. ${shell.fix}`];
}

/** A confined command could put a `git` or an `rg` in the project, which the CLI would run with its login and network. */
export function pathFoldersOutside(cwd: string, env: Env): string[] {
  return pathFolders(env).filter((folder) => !isInside(cwd, folder) && !isInside(cwd, realPathOrGiven(folder)));
}
