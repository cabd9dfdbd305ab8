import { randomBytes } from 'node:crypto';
import type { Env } from '../config/setting.js';
import { queueForRefresh } from '../policy/refresh-queue.js';
import { copyLogins, saveLoginCopies, type LoginCopy } from '../process/login-copies.js';
import { hasHoldRunOut, readLoginNote, writeLoginNote } from '../process/login-note.js';
import type { ProbeResult } from '../process/probe.js';
import type { CommandLine } from '../process/start-cli.js';
import { expiryOf, isDue, mayBeRefreshing, type StoredLogin } from '../process/stored-login.js';
import { supervisedProbe, type SupervisedProbeOptions } from '../process/supervised-probe.js';
import { withTempDirectory } from '../process/temp-directory.js';
import { watchOver } from '../process/watchdog.js';
import type { Agent, Cli, LoginDescription } from './agent.js';

const COPY_POLL_MS = 200;

/** Keeps one process of a CLI from costing the user their login. */
export interface LoginGuard {
  /** To lay over the process's environment. */
  env: Env;
  /** Takes a line of stderr, and says whether it was logged only for this guard. */
  readsLogLine(line: string): boolean;
  /** The model has responded, so the process has the token that it needs. Later calls do nothing. */
  onWork(): void;
  /** From now on, only a refresh that shows holds a stop back. A token that is due no longer does. */
  ignoreExpiry(): void;
  /** From now on, nothing holds a stop back. */
  ignoreLogin(): void;
}

type GuardedCli = Pick<Cli, 'agent' | 'stateDir' | 'signal' | 'warn'>;

/** Has `start` run the process that carries `marker`, once no other process is refreshing the same token. */
export async function withLoginGuard<Result>(
  cli: GuardedCli,
  marker: string,
  description: LoginDescription | undefined,
  start: (guard: LoginGuard) => Promise<Result>,
): Promise<Result> {
  const { stateDir, signal } = cli;
  const { tokens = [], takesTurns, hiddenIn, copies = [] } = description ?? {};
  const file = hiddenIn ?? tokens[0]?.file;
  const isDueWithin = (ms: number): boolean => hiddenIn !== undefined || tokens.some((token) => isDue(token, ms));
  const leaveQueue =
    file === undefined || takesTurns ? undefined : await queueForRefresh({ stateDir, file, isDueWithin, signal });
  let endCopies: (() => void) | undefined;
  try {
    // The copies are made only now, since the process ahead in the queue may have refreshed the token.
    if (copies.length > 0) endCopies = keepCopiesInStep(cli, marker, copies);
    const copyOf = (own: string): string => copies.find((each) => each.file === own)?.copy ?? own;
    const inUse = tokens.map((token) => ({ ...token, file: copyOf(token.file) }));
    return await start(createGuard(marker, { ...description, tokens: inUse }, leaveQueue));
  } finally {
    endCopies?.();
    leaveQueue?.();
    if (hasHoldRunOut(marker)) warnIfUnsaved(cli, marker);
  }
}

/** Makes the copies, and saves each change of one to the user's file until the function that it returns is called. */
function keepCopiesInStep({ agent, warn }: GuardedCli, marker: string, copies: LoginCopy[]): () => void {
  copyLogins(marker, copies);
  // The watchdog saves the copies of each tree that it ends. The process's own entry goes when the process does.
  const watch = watchOver({ tree: { marker } });
  const poll = setInterval(() => saveLoginCopies(marker), COPY_POLL_MS).unref();
  return () => {
    clearInterval(poll);
    if (!saveLoginCopies(marker))
      warn?.(
        `${agent.title} refreshed its login, and the hub could not save that. If it is now logged out, run \`${agent.login}\` in a terminal.`,
      );
    watch.release();
  };
}

/** For a process that has ended in what may have been a refresh. It may have saved the token at the last moment. */
function warnIfUnsaved({ agent, warn }: GuardedCli, marker: string): void {
  const login = readLoginNote(marker);
  if (login && mayBeRefreshing(login)) warn?.(lostLoginWarning(agent));
}

function lostLoginWarning({ title, login }: Agent): string {
  return `${title} ended while it may have been refreshing its login. If it is now logged out, run \`${login}\` in a terminal.`;
}

/** Runs a subcommand that may refresh the login which `description` describes. */
export function guardedProbe(
  cli: Cli,
  description: LoginDescription | undefined,
  commandLine: CommandLine,
  options: Omit<SupervisedProbeOptions, 'marker'>,
): Promise<ProbeResult> {
  const marker = randomBytes(8).toString('hex');
  const start = async (): Promise<ProbeResult> => {
    const result = await supervisedProbe(commandLine, { ...options, marker });
    if (description?.gaveUp?.test(result.stderr)) warnIfUnsaved(cli, marker);
    return result;
  };
  return description ? withTempDirectory(() => withLoginGuard(cli, marker, description, start), marker) : start();
}

function createGuard(marker: string, description: LoginDescription, leaveQueue?: () => void): LoginGuard {
  const { tokens, lock, hiddenIn, log } = description;
  const startedAt = Date.now();
  let login: StoredLogin | undefined = { tokens, lock, refreshingSince: hiddenIn ? startedAt : undefined };
  let hasWork = false;
  const change = (fields: Partial<StoredLogin>): void => writeLoginNote(marker, (login &&= { ...login, ...fields }));
  change({});
  return {
    env: log?.env ?? {},
    readsLogLine(line) {
      if (log?.begins.test(line)) change({ refreshingSince: Date.now() });
      else if (log?.ends.test(line)) change({ refreshingSince: undefined });
      return log?.added.test(line) === true;
    },
    onWork() {
      if (hasWork) return;
      hasWork = true;
      leaveQueue?.();
      // A token that has been expired all along is not what the process signs in with.
      const inUse = login?.tokens.filter((token) => (expiryOf(token) ?? Infinity) > startedAt);
      if (inUse?.length !== login?.tokens.length) change({ tokens: inUse });
    },
    ignoreExpiry: () => change({ tokens: [] }),
    ignoreLogin: () => writeLoginNote(marker, (login = undefined)),
  };
}
