import { join } from 'node:path';
import type { Cli } from '../../agents/agent.js';
import type { ShellPlan } from '../../agents/shell.js';
import { oneLine } from '../../common/text.js';
import type { Hub } from '../../hub/hub.js';
import { findSandbox, findShellSandbox, SANDBOX_FIX } from '../../process/sandbox/choose.js';
import type { ShellSandbox } from '../../process/sandbox/shell-wrapper.js';

const REASON_CHARS = 200;
const SHARE = "AGENT_ALLOW_NETWORK=true gives it a shell that can reach the network and read the CLI's login.";

/** The shell that a write run can give a CLI with no sandbox of its own, and the second sandbox if it takes one. */
export async function planShell(
  { settings, env }: Hub,
  cli: Cli,
  tempDir: string,
): Promise<{ shell: ShellPlan; inner?: ShellSandbox }> {
  const none = (reason: string, fix: string): { shell: ShellPlan } => ({
    shell: { kind: 'none', reason: oneLine(reason, REASON_CHARS), fix },
  });
  const outer = await findSandbox(settings.sandbox, env);
  if (!outer.sandbox) return none(outer.reason, sandboxFix(settings.sandbox === 'off'));
  if (settings.allowNetwork) return { shell: { kind: 'shared' } };
  const inner = await findShellSandbox(outer.sandbox, env, cli.signal);
  if ('reason' in inner) return none(inner.reason, SHARE);
  // The CLIs tell the kind of a shell by its name.
  return { shell: { kind: 'confined', program: join(tempDir, 'shell', 'bash') }, inner };
}

function sandboxFix(isOff: boolean): string {
  if (process.platform === 'linux') return isOff ? 'Unset it to give it one.' : SANDBOX_FIX;
  if (process.platform !== 'darwin') return 'Run the hub in WSL 2 to give it one.';
  return `Together with AGENT_SANDBOX=required, ${SHARE}`;
}
