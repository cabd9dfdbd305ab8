// With --die-with-parent, bubblewrap kills its CLI the moment that it or its parent ends, also during a token refresh.
// So a CLI's sandbox gets a shell for that parent, which outlives a killed hub by a few seconds. The shell then ends
// itself, and with it the sandbox, even if the watchdog was killed too.
import { constants } from 'node:os';
import { basename } from 'node:path';
import { DURATIONS } from '../common/durations.js';
import { readText } from '../common/files.js';
import { isShellName } from '../common/shell-quote.js';
import type { CommandLine } from './start-cli.js';

/** How long the shell outlives its hub. The watchdog has ended the run by then. */
const ORPHAN_SECONDS = (Math.max(DURATIONS.loginHold, DURATIONS.termGrace) + 2000) / 1000;

/**
 * The subshell is the timer. Stderr is a socket to the hub, so reading it waits, at no cost, until the hub is gone.
 * USR1 to the shell's own group ends the timer once the sandbox has ended.
 */
const START_TIMER = `trap : TERM USR1
(
  trap '' TERM
  read -r _ <&2
  while kill -0 "$PPID" 2>/dev/null; do command -p sleep 0.1; done
  command -p sleep ${ORPHAN_SECONDS}
  kill -KILL 0
) >/dev/null &`;
const END_TIMER = 'status=$?; kill -USR1 0; exit $status';

/** Puts the parent shell in front of a command that starts bubblewrap. It must be started in a session of its own. */
export function withSandboxParent(commandLine: CommandLine): CommandLine {
  const { command, args, cwd, env } = commandLine;
  if (!startsBubblewrap(commandLine)) return commandLine;

  // A shell drops a variable such as `my-key`, so each of those passes through it as the value of another.
  const carried = Object.entries(env)
    .filter(([name, value]) => value !== undefined && !isShellName(name))
    .map(([name, value = ''], index) => [`LOCAL_AGENT_HUB_CARRIED_${index}`, `${name}=${value}`] as const);
  const [unset, set] = [carried.map(([name]) => `-u ${name}`), carried.map(([name]) => `"$${name}"`)];
  const restore = carried.length > 0 ? ['command -p env', ...unset, '--', ...set] : [];
  const script = [START_TIMER, [...restore, '"$@"'].join(' '), END_TIMER].join('\n');
  return {
    command: '/bin/sh',
    args: ['-c', script, 'sh', command, ...args],
    cwd,
    env: { ...env, ...Object.fromEntries(carried) },
  };
}

/** Bubblewrap reports a signal that ended its CLI as 128 plus the signal's number. */
export function signalBehind(commandLine: CommandLine, exitCode: number | null): string | undefined {
  if (!startsBubblewrap(commandLine)) return undefined;
  return (['SIGTERM', 'SIGKILL'] as const).find((name) => exitCode === 128 + constants.signals[name]);
}

function startsBubblewrap({ command }: CommandLine): boolean {
  return process.platform === 'linux' && basename(command) === 'bwrap';
}

/** SIGTERM to bubblewrap would take the grace period from all that runs inside it. */
export function isBubblewrap(pid: number): boolean {
  return process.platform === 'linux' && readText(`/proc/${pid}/comm`) === 'bwrap\n';
}
