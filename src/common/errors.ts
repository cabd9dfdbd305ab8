/** Every error code, with the next step that a caller gets unless the error names a more exact one. */
export const ERROR_HINTS = {
  input_too_long: 'Shorten the input, or put the bulk in a file and name that file.',
  invalid_argument: 'Correct the argument and call again.',
  invalid_setting: 'Correct the setting and restart the hub. `local-agent-hub doctor` checks all of them.',
  invalid_cwd: 'Pass the absolute path of the project directory as cwd.',
  cwd_not_absolute: 'Pass the absolute path of the project directory as cwd.',
  no_allowed_roots: "Set AGENT_ALLOWED_ROOTS in the hub's environment to the directories that agents may work in.",
  cwd_not_found: 'Check the path: it must name an existing directory.',
  cwd_outside_allowed: 'Use a directory inside AGENT_ALLOWED_ROOTS, or ask the user to add this one.',
  write_not_allowed: 'Run read-only, or ask the user to set AGENT_ALLOW_WRITE=true for the hub.',
  write_lock_conflict: 'Wait for the other run, cancel it, or use isolation "worktree" to work beside it.',
  recursion_blocked: 'Do the task yourself: an agent that the hub started cannot start more agents.',
  queue_full: 'Try again when a run has finished, or raise AGENT_MAX_CONCURRENCY (AGENT_MAX_JOBS for jobs).',
  spawn_failed: 'Check that the CLI starts in a terminal. `local-agent-hub doctor` shows what the hub finds.',
  sandbox_unavailable: 'Run `local-agent-hub doctor` for the fix.',
  not_logged_in: 'Log in to the CLI in a terminal, or check the API key.',
  rate_limited: 'Wait for the limit to reset, or use another agent or model.',
  model_unreachable: "Check the network, the proxy and the provider's base URL.",
  session_not_found: 'Pass a sessionId that this agent returned, or leave session_id out to start afresh.',
  timeout: 'Continue with session_id, raise timeout_seconds, or use background.',
  stalled: 'Continue with session_id. Raise AGENT_STALL_SECONDS if long silences are normal for this task.',
  cancelled: 'Continue with session_id if the work is still wanted.',
  interrupted: 'Continue with session_id, or start the task again.',
  empty_answer: 'Ask for the answer with session_id, or try another model.',
  nonzero_exit: "The message is the CLI's own. Correct what it names, such as the model, and try again.",
  agent_error: "The message is the CLI's own. Correct what it names, such as the model, and try again.",
  run_not_found: 'Call agent_result without run_id to list the runs that this hub can see.',
  not_a_git_repo: 'Use a directory inside a git repository.',
  git_failed: "Read git's message, and check that `git status` works in that directory.",
  nothing_to_review: 'Make a change first, or choose another scope.',
  patch_conflict: 'Nothing was changed and the patch is kept. Undo the clashing edits, or merge the diff by hand.',
  storage_failed: 'Free some disk space, or point AGENT_STATE_DIR at a folder that you can write to.',
  limit_exceeded: 'Wait, reset the advisor session, or raise the limit that the message names.',
  invalid_response: "The model's text is included. Ask again, or use another model.",
  provider_error: "Read the provider's message, and check the model name.",
  setup_failed: 'Correct what the message names and run setup again. `setup --print` shows the entry to add by hand.',
  restart_needed:
    'Restart the hub: reconnect this MCP server in the host, or run the command again. Runs and jobs are kept.',
  internal_error: 'This is a bug in the hub. Please report it with this message.',
} as const;

/** `<agent>_not_found` exists for every agent. */
export type ErrorCode = keyof typeof ERROR_HINTS | `${string}_not_found`;

export interface ErrorInfo {
  code: ErrorCode;
  message: string;
  hint: string;
}

/** A failure that the caller can act on. Anything else that is thrown is reported as `internal_error`. */
export class HubError extends Error {
  readonly code: ErrorCode;
  readonly hint: string;

  constructor(code: keyof typeof ERROR_HINTS, message: string, hint?: string);
  constructor(code: ErrorCode, message: string, hint: string);
  constructor(code: ErrorCode, message: string, hint?: string) {
    super(message);
    this.code = code;
    this.hint = hint ?? ERROR_HINTS[code as keyof typeof ERROR_HINTS];
  }
}

export function restartNeeded(): HubError {
  return new HubError('restart_needed', "The hub's files were replaced or removed after it started, as by an upgrade.");
}

/** `error` as a failure that the caller can act on, unless it is a bug. */
export function asHubError(error: unknown): HubError | undefined {
  if (error instanceof HubError) return error;
  const code = error instanceof Error ? (error as NodeJS.ErrnoException).code : undefined;
  // The bundle imports nothing but its own chunks.
  if (code === 'ERR_MODULE_NOT_FOUND') return restartNeeded();
  if (code !== 'ENOSPC' && code !== 'EDQUOT') return undefined;
  return new HubError('storage_failed', messageOf(error), 'Free some disk space in AGENT_STATE_DIR and TMPDIR.');
}

export function toErrorInfo(error: unknown): ErrorInfo {
  const { code, message, hint } = asHubError(error) ?? new HubError('internal_error', messageOf(error));
  return { code, message, hint };
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
