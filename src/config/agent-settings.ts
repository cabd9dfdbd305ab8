import { DURATIONS } from '../common/durations.js';
import { hubFolders } from './hub-folders.js';
import { absolutePath, choice, dollars, flag, integer, list, text } from './setting-parsers.js';
import { setting, type SettingValues } from './setting.js';

export const TOOLSETS = ['agents', 'advisor', 'panel', 'delegate'] as const;
export type Toolset = (typeof TOOLSETS)[number];

/** How far a review checks its findings. Each level does all that the one before it does. */
export const VERIFY_LEVELS = ['none', 'examine', 'prove'] as const;
export type VerifyLevel = (typeof VERIFY_LEVELS)[number];

export const MIN_TIMEOUT_SECONDS: number = DURATIONS.minTimeout / 1000;
const WEEK_SECONDS = 604_800;

/** Stands in for a number of days that is not known, since the user may have wanted far more than the default. */
export const KEEP_ALL_DAYS = 36_500;

export const AGENT_SETTINGS = {
  allowedRoots: setting<string[]>({
    name: 'AGENT_ALLOWED_ROOTS',
    parse: list(text),
    default: [],
    help: 'Comma-separated absolute directories that agents may work in. If it is empty, a host can start no run in a project.',
  }),
  projectRoot: setting<string | undefined>({
    name: 'AGENT_PROJECT_ROOT',
    parse: absolutePath,
    default: undefined,
    help: 'One more allowed root, taken whole even if its name has a comma. For a host to fill in with the open project.',
  }),
  allowWrite: setting({
    name: 'AGENT_ALLOW_WRITE',
    parse: flag,
    default: false,
    help: 'The write gate for MCP hosts. Without it, no tool starts a write run, runs a check or applies a patch. In the terminal, `run --write`, `solve`, `review --verify prove` and `apply` write without it.',
  }),
  allowNetwork: setting({
    name: 'AGENT_ALLOW_NETWORK',
    parse: flag,
    default: false,
    help: "Lets a write run's commands reach the network. Without it, on Linux, each command has only a loopback of its own. With it, the shell of any CLI but Codex shares the CLI's sandbox, and can read the CLI's login.",
  }),
  sandbox: setting({
    name: 'AGENT_SANDBOX',
    parse: choice('auto', 'required', 'off'),
    default: 'auto',
    afterBadValue: 'required',
    help: "The hub's sandbox around each CLI. auto: bubblewrap where it works. required: also sandbox-exec on macOS, and refuse to run a CLI that would have no sandbox at all. off: the CLI's own rules and sandbox only.",
  }),
  unsandboxedChecks: setting({
    name: 'AGENT_UNSANDBOXED_CHECKS',
    parse: flag,
    default: false,
    help: "Lets a solve's checks run where neither bubblewrap nor Codex's sandbox works, with all your rights and a warning in each result. AGENT_SANDBOX=required overrules it.",
  }),
  confineReads: setting({
    name: 'AGENT_CONFINE_READS',
    parse: flag,
    default: true,
    help: 'A read-only run reads only the allowed roots and system folders. Write runs read freely, since builds need toolchains.',
  }),
  extraReads: setting<string[]>({
    name: 'AGENT_EXTRA_READS',
    parse: list(absolutePath),
    default: [],
    help: 'Comma-separated absolute paths that a confined CLI and its commands may read too, for a sign-in helper or a toolchain.',
  }),
  passEnv: setting<string[]>({
    name: 'AGENT_PASS_ENV',
    parse: list(text),
    default: [],
    help: 'Comma-separated names of variables that agents and their commands get although the hub would drop them.',
  }),
  maxConcurrency: setting({
    name: 'AGENT_MAX_CONCURRENCY',
    parse: integer(1),
    default: 3,
    help: 'How many foreground runs one hub runs at once. A call that waits longer than its timeout fails with queue_full.',
  }),
  maxJobs: setting({
    name: 'AGENT_MAX_JOBS',
    parse: integer(1),
    default: 4,
    help: "Background runs at once across all of the user's hubs. More wait as queued.",
  }),
  maxTimeoutSeconds: setting({
    name: 'AGENT_MAX_TIMEOUT_SECONDS',
    parse: integer(MIN_TIMEOUT_SECONDS, WEEK_SECONDS),
    default: 3600,
    help: 'Upper bound of timeout_seconds, and its default in the background.',
  }),
  stallSeconds: setting({
    name: 'AGENT_STALL_SECONDS',
    parse: integer(0, WEEK_SECONDS),
    default: 600,
    help: 'How long a CLI may print nothing, or only retries, before its run ends as stalled. 0 turns this off.',
  }),
  maxOutputBytes: setting({
    name: 'AGENT_MAX_OUTPUT_BYTES',
    parse: integer(1),
    default: 5_000_000,
    help: "Caps what is kept of a run's events and stderr. The stream is still read to its end, so the answer survives.",
  }),
  maxResultChars: setting({
    name: 'AGENT_MAX_RESULT_CHARS',
    parse: integer(1000),
    default: 40_000,
    help: 'Caps one tool result. agent_result gives the rest in pages.',
  }),
  activityChars: setting({
    name: 'AGENT_ACTIVITY_CHARS',
    parse: integer(0),
    default: 3000,
    help: "The characters of JSON that all previews of commands' output in one tool result share. Failed and late commands come first, and the run's record has the rest.",
  }),
  worktreeInclude: setting({
    name: 'AGENT_WORKTREE_INCLUDE',
    parse: list(text),
    default: ['node_modules', '.venv'],
    help: 'Comma-separated ignored paths that are copied into a worktree too, at any depth. `.venv` stands for virtual environments of any name.',
  }),
  reviewVerify: setting<VerifyLevel>({
    name: 'AGENT_REVIEW_VERIFY',
    parse: choice(...VERIFY_LEVELS),
    default: 'examine',
    help: 'How far a review checks its findings, unless the call says. With the write gate closed, prove only examines, and warns.',
  }),
  defaultAgents: setting<string[]>({
    name: 'AGENT_DEFAULT_AGENTS',
    parse: list(text),
    default: [],
    defaultText: 'Codex and OpenCode if both are installed, else the first two that are',
    help: 'Who compares, reviews and solves when the call names nobody: NAME or NAME:MODEL, comma-separated.',
  }),
  fallback: setting<string[]>({
    name: 'AGENT_FALLBACK',
    parse: list(text),
    default: [],
    help: 'The members to try, in this order, in place of one that is out of quota or logged out: NAME or NAME:MODEL, comma-separated.',
  }),
  dailyUsd: setting<number | undefined>({
    name: 'AGENT_DAILY_USD',
    parse: dollars,
    default: undefined,
    help: 'A cap on the cost that is reported in one day, across all hubs. At the cap no new turn starts, and none does while this value is bad.',
  }),
  dailyTokens: setting<number | undefined>({
    name: 'AGENT_DAILY_TOKENS',
    parse: integer(0, Number.MAX_SAFE_INTEGER),
    default: undefined,
    help: "A cap on one day's input and output tokens, across all hubs. It also covers agents that report no cost.",
  }),
  stateDir: setting({
    name: 'AGENT_STATE_DIR',
    parse: absolutePath,
    default: hubFolders().state,
    defaultText: "the platform's state folder",
    help: 'Holds run records, locks and worktrees, private to the user. Hubs share locks and jobs only if they share this folder.',
  }),
  keepDays: setting({
    name: 'AGENT_KEEP_DAYS',
    parse: integer(1),
    default: 14,
    afterBadValue: KEEP_ALL_DAYS,
    help: 'How many days run records are kept. An unapplied patch is never deleted. Nothing is deleted while this value is invalid or your config file cannot be read.',
  }),
  toolsets: setting<Toolset[]>({
    name: 'AGENT_TOOLSETS',
    parse: list(choice(...TOOLSETS)),
    default: [...TOOLSETS],
    help: 'The groups of tools to list.',
  }),
  debug: setting({
    name: 'AGENT_DEBUG',
    parse: flag,
    default: false,
    help: 'Writes prompts, redacted, to the log on stderr.',
  }),
};

export type AgentSettings = SettingValues<typeof AGENT_SETTINGS>;
