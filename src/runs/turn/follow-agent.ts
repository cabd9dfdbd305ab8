import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import type { Cli, Driver, Launch, RunChannel } from '../../agents/agent.js';
import { withLoginGuard, type LoginGuard } from '../../agents/login-guard.js';
import { asHubError, HubError } from '../../common/errors.js';
import { asObject, parseJson } from '../../common/json.js';
import type { AgentEvent, Parser } from '../../parsers/events.js';
import { MAX_LINE_BYTES } from '../../process/lines.js';
import type { CommandLine } from '../../process/start-cli.js';
import { supervise, type Exit } from '../../process/supervise.js';
import type { EventTotals } from './event-totals.js';
import { StopTimers } from './stop-timers.js';

/** A CLI that failed later than this has done its own retrying. */
const QUICK_FAILURE_MS = 15_000;
const MAX_STDERR_LINE_BYTES = 1024 * 1024;
/** Stdout is spooled to disk, which a CLI that never stops printing would fill. */
const MAX_STDOUT_BYTES = 4 * 1024 ** 3;

export interface Conversation {
  driver: Driver;
  cli: Cli;
  commandLine: CommandLine;
  launch: Launch;
  write: boolean;
  runId: string;
  tempDir: string;
  totals: EventTotals;
  keepRawEvents: boolean;
  stallSeconds: number;
  /** The signal's reason says why the run was stopped. */
  signal: AbortSignal;
  /** Gets each event, and its redacted form if that is kept. */
  onEvent: (event: AgentEvent, kept?: AgentEvent) => void;
}

export interface Ending extends Exit {
  /** Why the hub stopped the CLI, unless it only lingered. */
  stoppedBy?: HubError;
}

/** Gives the CLI its prompt and reads it to the end, starting it again only if it failed before any work. */
export async function followAgent(conversation: Conversation): Promise<Ending> {
  const { driver, cli, launch, commandLine, runId, totals, signal } = conversation;
  for (let restarts = 0; ; restarts++) {
    let startedAt = 0;
    const login = driver.describeLogin?.(launch.args, { ...cli, env: commandLine.env });
    const ending = await withLoginGuard(cli, runId, login, (guard) => {
      startedAt = performance.now();
      return runOnce(conversation, guard);
    });
    const { verdict, hasWork, stderr } = totals;
    if (hasWork || verdict?.ok || ending.stoppedBy !== undefined) return ending;
    if (verdict && performance.now() - startedAt > QUICK_FAILURE_MS) return ending;

    const cause = `${verdict?.message ?? ''}\n${stderr}`;
    const pauseMs = driver.restarts?.find((restart) => restart.cause.test(cause))?.pausesMs[restarts];
    if (pauseMs === undefined) return ending;
    totals.startOver();
    // Runs that collided once would collide again without the jitter.
    await sleep(pauseMs * (1 + Math.random()), undefined, { signal });
  }
}

function withCauseOfSilence(reason: HubError, { launch: { whySilent }, totals }: Conversation): HubError {
  const isWaiting = totals.sessionId !== undefined && !totals.hasWork && !totals.lastRetry;
  const wasSilent = isWaiting && ['timeout', 'stalled'].includes(reason.code);
  return whySilent && wasSilent ? new HubError(reason.code, `${reason.message} ${whySilent}`, reason.remedy) : reason;
}

async function runOnce(conversation: Conversation, guard: LoginGuard): Promise<Ending> {
  const { driver, launch, totals, signal } = conversation;
  let parser: Parser | undefined;
  const stopper = new AbortController();
  let stoppedBy: HubError | undefined;
  const stop = (reason?: HubError): void => {
    if (!stopper.signal.aborted) stoppedBy = reason && withCauseOfSilence(reason, conversation);
    // A CLI that has given its verdict, or whose login is dead, will refresh nothing.
    if (!reason || reason.code === 'not_logged_in') guard.ignoreExpiry();
    stopper.abort();
  };
  const stopUnenforced = (evidence: string): void => {
    const hint =
      "Check the CLI's own and managed config, and `git status`. `local-agent-hub doctor --prove` tests the mode.";
    // A broken mode outranks an earlier reason to stop, after which an answer would still count.
    stoppedBy = new HubError('sandbox_unavailable', `The mode cannot be enforced: ${evidence}`, hint);
    guard.ignoreLogin();
    stopper.abort();
  };
  const onAbort = (): void => stop(asHubError(signal.reason) ?? new HubError('cancelled', 'The run was cancelled.'));
  const timers = new StopTimers(totals, conversation.stallSeconds, stop);
  const take = (events: AgentEvent[]): AgentEvent[] => {
    for (const event of events) {
      conversation.onEvent(event, totals.add(event));
      if (event.type === 'file_change' && !conversation.write)
        stopUnenforced(`the CLI reported a change to ${event.path} in a read-only run.`);
    }
    if (totals.hasWork) guard.onWork();
    return events;
  };

  let hasEnded = false;
  const channel: RunChannel = {
    emit(events) {
      if (!hasEnded) timers.onEvents(take(events));
    },
    stop(reason) {
      if (!hasEnded) stop(reason);
    },
  };

  let stdoutBytes = 0;
  const countStdout = (bytes: number): void => {
    totals.count(bytes);
    stdoutBytes += bytes;
    if (stdoutBytes > MAX_STDOUT_BYTES) stop(new HubError('agent_error', 'The CLI printed more than 4 GiB.'));
  };
  const onStdout = (line: string, bytes: number): void => {
    countStdout(bytes);
    const value = /^\s*\{/.test(line) ? parseJson(line.trimStart()) : undefined;
    if (value !== undefined && conversation.keepRawEvents) totals.keepRaw(value);
    const evidence = launch.leftMode?.(asObject(value));
    if (evidence !== undefined) stopUnenforced(evidence);
    timers.onOutput(take(parser?.event(value) ?? []));
  };
  const onDropped = (): void => {
    countStdout(MAX_LINE_BYTES);
    take([{ type: 'warning', message: `An event of more than ${MAX_LINE_BYTES} bytes was skipped.` }]);
  };
  const onStderr = (raw: string, bytes: number): void => {
    const line = stripVTControlCharacters(raw);
    if (guard.readsLogLine(line)) return;
    totals.count(bytes);
    totals.addStderr(line);
    if (driver.lostEnforcement?.(line)) stopUnenforced(line);
    timers.onEvents(take(parser?.stderrLine?.(line) ?? []));
  };

  signal.addEventListener('abort', onAbort);
  try {
    signal.throwIfAborted();
    const exit = await (driver.transport ?? supervise)({
      ...conversation.commandLine,
      env: { ...conversation.commandLine.env, ...guard.env },
      input: (stdin) => void (parser = driver.connect(stdin, launch, channel)),
      marker: conversation.runId,
      tempDir: conversation.tempDir,
      signal: stopper.signal,
      stdout: { onLine: onStdout, onDropped },
      stderr: { onLine: onStderr, maxLineBytes: MAX_STDERR_LINE_BYTES },
    });
    return { ...exit, stoppedBy };
  } finally {
    hasEnded = true;
    signal.removeEventListener('abort', onAbort);
    timers.dispose();
  }
}
