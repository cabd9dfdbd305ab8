import type { Cli, Driver } from '../../agents/agent.js';
import { cliVersion } from '../../agents/cli.js';
import { namesFullDisk } from '../../common/classify-failure.js';
import { hasCode, HubError } from '../../common/errors.js';
import type { FailureCode } from '../../parsers/events.js';
import { failureCodeOf } from '../../parsers/failure.js';
import type { Redact } from '../../policy/redact.js';
import { SANDBOX_FIX } from '../../process/sandbox/choose.js';
import { cliFailure, withRetryCause } from './cli-failure.js';
import type { EventTotals } from './event-totals.js';
import type { Ending } from './follow-agent.js';

const STDERR_CHARS = 2000;
const DISK_FIX = "Free some disk space or quota for the CLI's own folder, the project and TMPDIR.";
const REJECTED_FLAG = /unexpected argument|unknown (?:option|argument|configuration field)/i;

interface FinishedTurn {
  cli: Cli;
  driver: Driver;
  totals: EventTotals;
  ending: Ending;
  changedFiles: boolean;
  redact: Redact;
}

/** Why a run that has ended failed, or undefined if it succeeded. The stream decides, not the exit code. */
export async function findFailure({
  cli,
  driver,
  totals,
  ending,
  changedFiles,
  redact,
}: FinishedTurn): Promise<HubError | undefined> {
  const { verdict, sandboxError, denials } = totals;
  const { title } = cli.agent;
  const denied = denials.size > 0 ? ` It was denied: ${[...denials].join('; ')}.` : '';
  if (sandboxError !== undefined) {
    return new HubError(
      'sandbox_unavailable',
      `${title}'s sandbox ran no command: ${sandboxError.trim()}`,
      SANDBOX_FIX,
    );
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

function named(code: FailureCode, message: string, { agent }: Cli): HubError {
  if (code !== 'not_logged_in') return cliFailure(code, message);
  return new HubError(code, message, `Run \`${agent.login}\` in a terminal, or check its API key.`);
}
