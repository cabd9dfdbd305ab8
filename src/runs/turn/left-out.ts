import type { Launch } from '../../agents/agent.js';
import { HubError } from '../../common/errors.js';

/** How to give a run what the CLI has by hand. */
export const LET_IN =
  "Name a file with a secret in a variable of your choice, such as KEY_FILE=/path, which opens it to the CLI alone. Name other files, folders or sockets in AGENT_EXTRA_READS, which Codex's commands can read too, and variables in AGENT_PASS_ENV. If it must write elsewhere, only AGENT_SANDBOX=off lets it.";

/** A failure before any work, with what the run lacked that might explain it. */
export function withLeftOut(failure: HubError, { leftOut = [] }: Launch): HubError {
  if (leftOut.length === 0 || failure.code === 'cancelled' || ['quota', 'rate', 'input'].includes(failure.kind))
    return failure;
  const lead = `${leftOut.join(' ')} \`local-agent-hub doctor\` compares a run with the CLI by hand. `;
  return new HubError(
    failure.code,
    failure.message,
    lacksProgram(failure) ? lead.trim() : [lead, ...failure.remedy],
    failure,
  );
}

/** The sandbox itself works, and does not show a program that it was to start. */
export function lacksProgram({ code, message }: HubError): boolean {
  return code === 'sandbox_unavailable' && message.includes('bwrap: execvp');
}
