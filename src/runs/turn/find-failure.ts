import type { Activity, Cli, Driver } from '../../agents/agent.js';
import { cliVersion } from '../../agents/cli.js';
import { WINDOWS_SANDBOX_ERROR, WINDOWS_SANDBOX_FIX } from '../../agents/codex/windows-sandbox.js';
import { namesFullDisk } from '../../common/classify-failure.js';
import { hasCode, HubError } from '../../common/errors.js';
import { PATCH_TOOL } from '../../parsers/codex.js';
import type { FailureCode } from '../../parsers/events.js';
import { failureCodeOf } from '../../parsers/failure.js';
import type { Redact } from '../../policy/redact.js';
import { CANNOT_START } from '../../process/keeper.js';
import { SANDBOX_FIX } from '../../process/sandbox/choose.js';
import { cliFailure, withRetryCause } from './cli-failure.js';
import { SANDBOX_ERROR, type EventTotals } from './event-totals.js';
import type { Ending } from './follow-agent.js';

const STDERR_CHARS = 2000;
const DISK_FIX = "Free some disk space or quota for the CLI's own folder, the project and TMPDIR.";
const REJECTED_FLAG = /unexpected argument|unknown (?:option|argument|configuration field)/i;
const BLOCKED_FIX =
  "Any answer was given without running a command. Check the CLI's own rules and sandbox by running it in a terminal, or use another agent.";
const UNWRITTEN_FIX =
  'No file was changed. Check that the files can be written, and that the CLI can change them when run in a terminal.';

interface FinishedTurn {
  cli: Cli;
  driver: Driver;
  totals: EventTotals;
  ending: Ending;
  write: boolean;
  changedFiles: boolean;
  redact: Redact;
}

/** Why a run that has ended failed, or undefined if it succeeded. The stream decides, not the exit code. */
export async function findFailure({
  cli,
  driver,
  totals,
  ending,
  write,
  changedFiles,
  redact,
}: FinishedTurn): Promise<HubError | undefined> {
  const { verdict, sandboxError, denials } = totals;
  const { title } = cli.agent;
  const denied = denials.size > 0 ? ` It was denied: ${[...denials].join('; ')}.` : '';
  if (sandboxError !== undefined && SANDBOX_ERROR.test(sandboxError)) {
    const message = `${title}'s sandbox ran no command: ${sandboxError.trim()}`;
    return new HubError('sandbox_unavailable', message, SANDBOX_FIX);
  }
  // A run that failed anyway keeps its own reason.
  if (sandboxError !== undefined && verdict?.ok) {
    const message = `Every command that ${title} tried was blocked. The last: ${sandboxError.trim()}`;
    return new HubError('sandbox_unavailable', message, BLOCKED_FIX);
  }
  if (verdict?.ok && write && !changedFiles && onlyFailedToPatch(totals.activity)) {
    return new HubError('sandbox_unavailable', `${title} could write none of its patches.`, UNWRITTEN_FIX);
  }
  if (verdict?.ok && !hasCode(ending.stoppedBy, 'sandbox_unavailable')) {
    if (verdict.answer.trim() || changedFiles) return undefined;
    const how = verdict.cut ? 'reached its output limit before any answer' : 'finished without an answer';
    return new HubError('empty_answer', `${title} ${how}.${denied}`);
  }
  if (ending.stoppedBy !== undefined) {
    return hasCode(ending.stoppedBy, 'not_logged_in')
      ? named('not_logged_in', ending.stoppedBy.message, cli)
      : withRetryCause(ending.stoppedBy, totals.lastRetry);
  }

  const stderr = redact(totals.stderr).trim().slice(-STDERR_CHARS);
  const reported = verdict?.ok === false ? verdict : totals.lastRetry;
  if (!reported && /\b(?:bwrap|sandbox-exec): /.test(stderr) && !totals.hasWork) {
    return new HubError('sandbox_unavailable', `The sandbox did not start: ${stderr}`, SANDBOX_FIX);
  }
  if (WINDOWS_SANDBOX_ERROR.test(stderr) && !totals.hasWork) {
    return new HubError('sandbox_unavailable', `The sandbox did not start: ${stderr}`, WINDOWS_SANDBOX_FIX);
  }
  if (process.platform === 'win32' && ending.exitCode === CANNOT_START && !reported && !totals.hasWork) {
    return new HubError('spawn_failed', `Cannot start ${cli.executable.command}: ${stderr}`);
  }
  if (!reported && REJECTED_FLAG.test(stderr)) {
    const message = `${title} (${await cliVersion(cli)}) rejected its arguments or config: ${stderr}`;
    return new HubError(
      'nonzero_exit',
      message,
      `Check its config, and upgrade the hub and the CLI (\`${cli.agent.install}\`).`,
    );
  }

  const logged = reported && driver.loggedCause?.(reported.message, redact(totals.stderr));
  const exit = ending.signal ? `was ended by ${ending.signal}` : `exited with code ${String(ending.exitCode)}`;
  const message = reported
    ? logged?.trim() || reported.message
    : `${title} ${exit} before its verdict.${denied}\n${stderr}`.trim();
  const code = reported?.code ?? (totals.hasWork ? undefined : failureCodeOf(message));
  if (code) return named(code, message, cli);
  if (namesFullDisk(message)) return new HubError('storage_failed', message, DISK_FIX);
  return new HubError(ending.exitCode === 0 ? 'agent_error' : 'nonzero_exit', message);
}

/** Codex does not say why a patch that it had accepted was not written, as when its sandbox does not start. */
function onlyFailedToPatch({ commands, tools, fileChanges }: Activity): boolean {
  const failed = tools.filter(({ tool, status }) => tool === PATCH_TOOL && status === 'failed');
  return failed.length > 0 && failed.length === tools.length && commands.length + fileChanges.length === 0;
}

function named(code: FailureCode, message: string, { agent }: Cli): HubError {
  if (code !== 'not_logged_in') return cliFailure(code, message);
  return new HubError(
    code,
    message,
    `Run \`${agent.login}\` in a terminal, or check its API key. If it works by hand, \`local-agent-hub doctor\` says what a run lacks.`,
  );
}
