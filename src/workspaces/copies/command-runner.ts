import { chooseCommandSandbox } from '../../agents/codex/command-sandbox/choose.js';
import { runInCodexSandbox } from '../../agents/codex/command-sandbox/run.js';
import { openCli } from '../../agents/open-cli.js';
import { hasCode, HubError, messageOf } from '../../common/errors.js';
import type { Hub } from '../../hub/hub.js';
import { SANDBOX_FIX } from '../../process/sandbox/choose.js';
import { tryOutBubblewrap } from '../../process/sandbox/confined-command.js';
import type { CommandOutcome, CommandRequest } from '../../process/sandbox/run-command.js';
import { runUnconfined } from '../../process/sandbox/unconfined-command.js';
import { confinementOf } from './command-access.js';
import type { PrivateCopy } from './copy.js';
import { runInCopy } from './run-in-copy.js';

const UNSANDBOXED_WARNING =
  'No sandbox works here, and AGENT_UNSANDBOXED_CHECKS is set. So a check runs code that agents wrote with all your rights: it can change your files, read your logins, reach the network and leave a detached process behind.';

/** How this machine runs a project's commands in private copies. */
export interface CommandRunner {
  sandbox: 'bubblewrap' | 'codex' | 'none';
  /** What its sandbox does not prevent. Each result that rests on this runner carries them. */
  warnings: string[];
  run(copy: PrivateCopy, request: CommandRequest): Promise<CommandOutcome>;
}

export interface RunnerOptions {
  /** The caller accepts no sandbox at all, if the user has allowed that. */
  mayBeUnsandboxed?: boolean;
  signal?: AbortSignal;
}

/** The best runner that works here. Throws `sandbox_unavailable` if there is none. */
export async function findCommandRunner(hub: Hub, options: RunnerOptions = {}): Promise<CommandRunner> {
  const { mayBeUnsandboxed = false, signal } = options;
  const reasons: string[] = [];
  for (const open of [bubblewrapRunner, codexRunner]) {
    try {
      return await open(hub, signal);
    } catch (error) {
      signal?.throwIfAborted();
      reasons.push(
        hasCode(error, 'codex_not_found') ? 'Codex is not installed.' : messageOf(error).replace(/\.?$/, '.'),
      );
    }
  }
  const isPossible = mayBeUnsandboxed && hub.settings.sandbox !== 'required';
  if (isPossible && hub.settings.unsandboxedChecks) {
    return {
      sandbox: 'none',
      warnings: [UNSANDBOXED_WARNING],
      run: (copy, request) => runUnconfined(request, confinementOf(hub, copy), hub.env),
    };
  }
  throw new HubError(
    'sandbox_unavailable',
    `No sandbox for checks works here. ${reasons.join(' ')}`,
    fixFor(hub, isPossible),
  );
}

async function bubblewrapRunner(hub: Hub, signal?: AbortSignal): Promise<CommandRunner> {
  await tryOutBubblewrap({ sandbox: hub.settings.sandbox, env: hub.env }, signal);
  return { sandbox: 'bubblewrap', warnings: [], run: (copy, request) => runInCopy(hub, copy, request) };
}

async function codexRunner(hub: Hub, signal?: AbortSignal): Promise<CommandRunner> {
  const { sandbox, warnings } = await chooseCommandSandbox(openCli(hub.agents.require('codex'), hub, signal));
  return {
    sandbox: 'codex',
    warnings,
    run: (copy, request) => runInCodexSandbox(sandbox, request, confinementOf(hub, copy)),
  };
}

function fixFor({ settings, agents }: Hub, mayBeUnsandboxed: boolean): string {
  const onLinux = settings.sandbox === 'off' ? 'Remove AGENT_SANDBOX=off.' : SANDBOX_FIX;
  const elsewhere = `Install or upgrade Codex with \`${agents.require('codex').install}\`.`;
  const lastResort =
    ' On a machine that you can throw away, AGENT_UNSANDBOXED_CHECKS=true runs checks with no sandbox.';
  return `${process.platform === 'linux' ? onLinux : elsewhere}${mayBeUnsandboxed ? lastResort : ''}`;
}
