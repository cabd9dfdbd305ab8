import type { HubError } from '../common/errors.js';
import type { JsonObject } from '../common/json.js';
import type { TokenUsage } from '../common/usage.js';
import type { Declaration } from '../config/declared-agents.js';
import type { Env } from '../config/setting.js';
import type { AgentEvent, CommandActivity, FileChange, Parser, ToolActivity } from '../parsers/events.js';
import type { LoginCopy } from '../process/login-copies.js';
import type { ProbeResult } from '../process/probe.js';
import type { Access } from '../process/sandbox/access.js';
import type { StoredLogin } from '../process/stored-login.js';
import type { ProcessInput, supervise } from '../process/supervise.js';
import type { PathLimit, ShellPlan } from './shell.js';

/** An agent's row in the table: all that is known without loading its driver. */
export interface Agent {
  /** Also the name of its program. */
  name: string;
  title: string;
  /** The user declared it in their config file. */
  declared?: boolean;
  declaration?: Declaration;
  /** The path or name of its program, where a setting gives one. */
  program?: string;
  /** The command that installs it, or upgrades it. */
  install: string;
  login: string;
  /** Variables by which it can sign in, and be billed per token. */
  apiKeys: string[];
  /** It says what a turn cost, at least for a model that has a price. */
  reportsCost?: boolean;
  /** Programs that it looks for on PATH, for `doctor` to check. */
  programs?: { name: string; without: string; fix: string }[];
  /** Below the home folder, where its own installer puts it. */
  homeFolders?: string[];
  /** The variables that say where its login, settings and sessions lie. */
  folderVariables?: string[];
  /** The variable that gives it another home folder, for a CLI that rewrites its settings even on `--version`. */
  homeVariable?: string;
  /** The variables that the hub sets or removes to hold it to a mode. */
  heldVariables?: { set?: string[]; unset?: string[] };
  /** The binary behind its npm launcher, if it has one. */
  nativeBinary?: (launcher: string) => string | undefined;
  load: () => Promise<{ driver: Driver }>;
}

export interface Executable {
  /** The file that was found, before any unwrapping. */
  path: string;
  command: string;
  /** The script, where `command` is Node. */
  args: string[];
}

/** An installed CLI, ready to be asked things. */
export interface Cli {
  agent: Agent;
  executable: Executable;
  /** Already filtered. */
  env: Env;
  stateDir: string;
  signal?: AbortSignal;
  /** Tells the user, also if the call then fails or is cancelled. */
  warn?: (message: string) => void;
}

export interface Task {
  runId: string;
  prompt: string;
  /** A real path. */
  cwd: string;
  /** In a worktree: the user's own directory, of which `cwd` is a copy. */
  origin?: string;
  write: boolean;
  /** Real paths that a write run must not change although they lie in `cwd`, such as the hub's state folder. */
  protectedPaths: string[];
  /** In a write run in a worktree: the hub's state folder, of which it may read only that worktree. Real paths. */
  concealed?: { folder: string; except: string };
  model?: string;
  effort?: string;
  persona?: string;
  /** The repository is under review, so the CLI must not take instructions from its files. */
  skipsProjectInstructions?: boolean;
  session?: { id: string; memo?: JsonObject; usageTotal?: TokenUsage };
  /** The real directories that the task may concern. */
  roots: string[];
  /** Reads must stay inside `roots`. */
  confineReads: boolean;
  /** The user asked for `confineReads` themselves, so a CLI that cannot do it is refused. */
  insistsOnConfinedReads: boolean;
  /** The user requires a sandbox, so a CLI whose own is seen not to hold is refused. */
  insistsOnSandbox?: boolean;
  /** More paths that the user lets a confined CLI and its commands read. */
  extraReads: string[];
  allowNetwork: boolean;
  passEnv: string[];
  /** The hub's sandbox will be around the CLI. */
  sandboxed: boolean;
  /** In a write run in a worktree: what makes a command run the copy's programs and import its code. */
  copyVariables?: Record<string, string>;
  /** Absent in a read-only run, and for a CLI with a sandbox of its own. */
  shell?: ShellPlan;
  /** For files that the CLI reads and must not change. */
  tempDir: string;
  /** The run's private temporary folder, which the agent may write in. */
  scratchDir: string;
  scriptedModelUrl?: string;
}

export interface Launch {
  args: string[];
  /** Laid over the CLI's environment; undefined removes a variable. */
  env?: Env;
  cwd: string;
  input: string;
  /** Absolute paths among `args`, which may be scripts that the program runs. */
  scripts?: string[];
  /** The model that the CLI will ask, where its settings say so and its output does not. */
  model?: string;
  /** What the CLI itself needs inside the hub's sandbox. */
  access?: Partial<Omit<Access, 'confineReads' | 'nested' | 'nestsShell' | 'concealed'>>;
  /** What a confined shell must keep to, since the CLI's own rules do not see what a program does. */
  shellAccess?: { limitOf?: (path: string) => PathLimit; readOnly?: string[]; unseen?: string[] };
  /** What the CLI has by hand and not in this run, told only if it then cannot reach its model. */
  leftOut?: string[];
  /** A likely cause, told only if the run's time passes in an open session without a word from the model. */
  whySilent?: string;
  /** Where this run differs from the CLI run by hand. */
  warnings?: string[];
  /** What this event of stdout says, if it shows that the CLI is not in the mode that it was asked for. */
  leftMode?: (event: JsonObject) => string | undefined;
  /** Kept with the session, and handed back when it is continued. */
  memo?: JsonObject;
  /** For a CLI that reports running totals: the total before this run. */
  usageBefore?: TokenUsage | 'unknown';
}

export interface Activity {
  commands: CommandActivity[];
  tools: ToolActivity[];
  fileChanges: FileChange[];
}

/** A launch that is prepared and never started. */
export interface Rehearsal {
  task: Task;
  launch: Launch;
  /** The CLI as it is by hand. */
  cli: Cli;
  /** Runs a subcommand of the CLI in the sandbox and the environment of the launch. */
  askInRun: (args: string[]) => Promise<ProbeResult>;
}

/** A program of the user's that the CLI starts to get a credential. */
export interface SignInCommand {
  setting: string;
  /** A line for the shell, or a program with its arguments. */
  command: string | string[];
  /** What the CLI's settings add to its environment. */
  env?: Env;
}

export interface RunChecks {
  /** Advisory: a stored login may have expired, and a custom provider may need none. */
  findLogin(rehearsal: Rehearsal): Promise<{ inRun: boolean; byHand: boolean }>;
  signInCommands(rehearsal: Rehearsal): Promise<SignInCommand[]>;
  /** Has the CLI print a file of the task's directory with its own tools, if it can run one without a model. */
  printFile?(rehearsal: Rehearsal, file: string): Promise<ProbeResult>;
}

/** What a process of a CLI may refresh. */
export interface LoginDescription extends Pick<StoredLogin, 'tokens' | 'lock'> {
  /** The login files of which the process works on a copy. `tokens` name the user's own. */
  copies?: LoginCopy[];
  /** The CLI's processes take turns at refreshing `tokens` without the hub's help. */
  takesTurns?: boolean;
  /** The token lies where the hub cannot read it, so the process may be refreshing it at any time. This path names it. */
  hiddenIn?: string;
  /** What a subcommand prints on stderr when it exits without waiting any longer for a refresh. */
  gaveUp?: RegExp;
  /** The variables that make the CLI log its refreshes on stderr, and the lines that they add. */
  log?: { env: Env; added: RegExp; begins: RegExp; ends: RegExp };
}

/** For what a conversation finds out between two lines of the CLI. Neither does anything once the CLI has ended. */
export interface RunChannel {
  emit(events: AgentEvent[]): void;
  stop(reason: HubError): void;
}

/** The usage that a CLI writes in its own files during a turn. */
export interface StoredUsage {
  /** What the files say by now. It never rejects. */
  read(sessionId: string, cli: Cli): Promise<TokenUsage | undefined>;
  /** The CLI prints no usage at all, so the files are read after a success too. */
  isOnlySource?: boolean;
  /** `read` has to search for its file, so it is repeated during a turn only under a cap in tokens. */
  isCostly?: boolean;
}

export interface Driver {
  /** The CLI confines its commands, and their reads, with a kernel sandbox of its own. */
  hasOwnSandbox: boolean;
  /** Nothing but the hub's sandbox holds it, so it never runs without that. */
  needsSandbox?: boolean;
  /** Nothing on this platform can confine its reads, and each of its results warns of that. */
  readsFreely?: boolean;
  sessionIdPattern: RegExp;
  /**
   * Opens the conversation with a CLI that has just started. The parser turns each line from the CLI into events, and
   * may write to `input` in reply, so a line stream and JSON-RPC both fit.
   */
  connect(input: ProcessInput, launch: Launch, run: RunChannel): Parser;
  /** Takes the place of the supervised child process, for an agent that runs inside the hub. */
  transport?: typeof supervise;
  /** Throws if this version cannot be held to its mode. */
  checkVersion(cli: Cli): Promise<void>;
  /** What `doctor` tries, none of which asks a model. */
  loadChecks(): Promise<{ checks: RunChecks }>;
  prepare(task: Task, cli: Cli): Promise<Launch>;
  /** The login that the CLI may refresh when it is started with `args`, if there is one. */
  describeLogin?(args: readonly string[], cli: Cli): LoginDescription | undefined;
  /** Makes the test for absolute paths that its settings forbid it to read, so that no prompt gives it their text. */
  deniedReadTest(task: Task, cli: Cli): Promise<(path: string) => boolean>;
  /** For a CLI that prints its usage only at the end of a turn, or never. */
  storedUsage?: StoredUsage;
  /** Asked for a model that it does not know, it takes its default without a word. */
  mayIgnoreModel?: boolean;
  /** Failures before any work that pass by themselves, and that the CLI does not retry: the pause before each new start. */
  restarts?: { cause: RegExp; pausesMs: number[] }[];
  /** Whether this line of stderr means that the mode is no longer enforced. */
  lostEnforcement?(stderrLine: string): boolean;
  /** The cause, for a failure whose own message only points at the log. */
  loggedCause?(message: string, stderr: string): string | undefined;
}

/** The conversation of a CLI that reads its whole prompt from stdin, and then only prints. */
export function promptThenRead(createParser: () => Parser): Driver['connect'] {
  return (input, launch) => {
    input.write(launch.input);
    input.end();
    return createParser();
  };
}

export const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;

/** The setting that names an agent's program. */
export function binSetting({ name, declared }: Agent): string {
  return declared ? `the command of [agents.${name}]` : `AGENT_${name.toUpperCase()}_BIN`;
}
