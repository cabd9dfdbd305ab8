import { remedy, type Remedy } from './remedy.js';

/** What a program can act on without reading the message. A `quota` is spent; a `rate` limit passes in moments. */
export const FAILURE_KINDS = ['quota', 'rate', 'auth', 'network', 'input', 'setup', 'other'] as const;
export type FailureKind = (typeof FAILURE_KINDS)[number];

/** Every error code, with the kind and the remedy that it has unless the error names more exact ones. */
export const ERROR_CODES = {
  input_too_long: ['input', 'Shorten the input, or put the bulk in a file and name that file.'],
  invalid_argument: ['input', 'Correct the argument and call again.'],
  invalid_setting: [
    'setup',
    'Correct the setting, and restart the hub if a host runs it. `local-agent-hub doctor` checks all of them.',
  ],
  invalid_cwd: ['input', 'Pass the absolute path of the project directory as cwd.'],
  cwd_not_absolute: ['input', 'Pass the absolute path of the project directory as cwd.'],
  no_allowed_roots: [
    'setup',
    "Set AGENT_ALLOWED_ROOTS in the hub's environment to the directories that agents may work in.",
  ],
  cwd_not_found: ['input', 'Check the path: it must name an existing directory.'],
  cwd_outside_allowed: ['input', 'Use a directory inside AGENT_ALLOWED_ROOTS, or ask the user to add this one.'],
  write_not_allowed: [
    'setup',
    'Run read-only, or ask the user to set AGENT_ALLOW_WRITE=true for the hub, as `local-agent-hub setup HOST --allow-write` does.',
  ],
  write_lock_conflict: ['other', remedy`Wait for the other run, cancel it, or use ${'worktree'} to work beside it.`],
  recursion_blocked: ['other', 'Do the task yourself: an agent that the hub started cannot start more agents.'],
  queue_full: ['other', 'Try again when a run has finished, or raise AGENT_MAX_CONCURRENCY (AGENT_MAX_JOBS for jobs).'],
  spawn_failed: [
    'setup',
    'Check that the CLI starts in a terminal. `local-agent-hub doctor` shows what the hub finds.',
  ],
  sandbox_unavailable: ['setup', 'Run `local-agent-hub doctor` for the fix.'],
  not_logged_in: ['auth', 'Log in to the CLI in a terminal, or check the API key.'],
  rate_limited: ['rate', 'Wait for the limit to reset, or use another agent or model.'],
  budget_exceeded: [
    'quota',
    'Wait until midnight, or ask the user to raise the cap. `local-agent-hub usage` shows what was spent.',
  ],
  not_asked: ['setup', remedy`Read the answers of those who were asked, or name this agent in ${'agents'}.`],
  model_unreachable: ['network', "Check the network, the proxy, its CA certificate and the provider's base URL."],
  session_busy: ['input', 'Wait for that run to end, or cancel it, and then continue the session.'],
  session_not_found: [
    'input',
    remedy`Pass a session id that this agent returned, or leave ${'session'} out to start afresh.`,
  ],
  timeout: ['other', remedy`Continue with ${'session'}, raise ${'timeout'}, or use ${'background'}.`],
  stalled: [
    'other',
    remedy`Continue with ${'session'}. Raise AGENT_STALL_SECONDS if long silences are normal for this task.`,
  ],
  cancelled: ['other', remedy`Continue with ${'session'} if the work is still wanted.`],
  interrupted: ['other', remedy`Continue with ${'session'}, or start the task again.`],
  empty_answer: ['other', remedy`Ask for the answer with ${'session'}, or try another model.`],
  nonzero_exit: ['other', "The message is the CLI's own. Correct what it names, such as the model, and try again."],
  agent_error: ['other', "The message is the CLI's own. Correct what it names, such as the model, and try again."],
  run_not_found: ['input', remedy`${'listRuns'} to list the runs that this hub can see.`],
  not_a_git_repo: ['input', 'Use a directory inside a git repository.'],
  git_failed: ['other', "Read git's message, and check that `git status` works in that directory."],
  nothing_to_review: ['input', remedy`Make a change first, or choose another ${'scope'}.`],
  too_few_reviewers: ['other', "Each reviewer's own error says why it failed. Mend that, or name other agents."],
  patch_conflict: [
    'input',
    'Nothing was changed and the patch is kept. Undo the clashing edits, or merge the diff by hand.',
  ],
  storage_failed: ['setup', 'Free some disk space, or point AGENT_STATE_DIR at a folder that you can write to.'],
  limit_exceeded: ['other', 'Wait, reset the advisor session, or raise the limit that the message names.'],
  invalid_response: ['other', "The model's text is included. Ask again, or use another model."],
  provider_error: ['other', "Read the provider's message, and check the model name."],
  setup_failed: [
    'setup',
    'Correct what the message names and run setup again. `setup --print` shows the entry to add by hand.',
  ],
  restart_needed: [
    'setup',
    'Restart the hub: reconnect this MCP server in the host, or run the command again. Runs and jobs are kept.',
  ],
  internal_error: ['other', 'This is a bug in the hub. Please report it with this message.'],
} satisfies Record<string, [FailureKind, string | Remedy]>;

export type FixedErrorCode = keyof typeof ERROR_CODES;

/** `<agent>_not_found` exists for every agent. */
export type ErrorCode = FixedErrorCode | `${string}_not_found`;

export function isErrorCode(code: unknown): code is ErrorCode {
  return typeof code === 'string' && (isFixedCode(code) || code.endsWith('_not_found'));
}

export function defaultsOf(code: ErrorCode): [FailureKind, string | Remedy] {
  return isFixedCode(code) ? ERROR_CODES[code] : ['setup', 'Install it, or name its program in the settings.'];
}

function isFixedCode(code: string): code is FixedErrorCode {
  return Object.hasOwn(ERROR_CODES, code);
}
