import { spawn, type ChildProcess } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { setAwakeTimer } from '../../common/awake-time.js';
import { HubError, messageOf } from '../../common/errors.js';
import { underKeeper } from '../keeper.js';
import type { CommandLine } from '../start-cli.js';
import { withTempDirectory } from '../temp-directory.js';
import { trackTree } from '../track-tree.js';
import { RUN_MARKER } from '../tree-members.js';
import { collectOutput, openPipe, type OutputEnd } from './command-output.js';
import { isNotFoundCode, STARTED } from './shell-line.js';

const DEFAULT_MAX_OUTPUT_BYTES = 64 * 1024;
const MAX_COMPLAINT_BYTES = 16 * 1024;
/** Linux takes no longer argument. */
const MAX_COMMAND_BYTES = 128 * 1024 - 1;

export interface CommandRequest {
  /** A command line for `/bin/sh`, or on Windows for `cmd`. */
  command: string;
  timeoutMs: number;
  maxOutputBytes?: number;
  signal?: AbortSignal;
}

export interface CommandOutcome extends OutputEnd {
  /** Null if it timed out, or if its sandbox was killed. As in a shell, a signal gives 128 plus its number. */
  exitCode: number | null;
  durationMs: number;
  timedOut: boolean;
  /** The shell did not find a program that the command names, or could not execute it. */
  couldNotStart: boolean;
}

/** A program that leads to a `shellLine`. */
export interface Launch extends CommandLine {
  /** A file that it gets open for reading, as descriptor 3. */
  extraFile?: string;
  /** The error for a launch that ended before the shell began. */
  failure(complaint: string): HubError;
}

/** What `prepare` gets. The folder is removed afterwards, and the marker must reach the command's environment. */
export interface LaunchSite {
  tempDir: string;
  marker: Record<string, string>;
}

/**
 * Runs a command within its limits of time and output, and throws the reason of `signal` if that aborts. Its processes
 * end with it, and also if this process is killed.
 */
export async function runCommand(
  request: CommandRequest,
  prepare: (site: LaunchSite) => Launch | Promise<Launch>,
): Promise<CommandOutcome> {
  const { command, signal } = request;
  if (command.includes('\0') || Buffer.byteLength(command) > MAX_COMMAND_BYTES)
    throw new HubError('invalid_argument', 'A command must be shorter than 128 KiB, and hold no NUL character.');
  signal?.throwIfAborted();
  const id = randomBytes(8).toString('hex');
  return withTempDirectory(async (tempDir) => {
    const launch = await prepare({ tempDir, marker: { [RUN_MARKER]: id } });
    const tree = trackTree(id);
    try {
      const { child, stdout } = await start(launch, id, tempDir);
      const startedAt = performance.now();
      if (child.pid !== undefined) tree.adopt(child, child.pid);
      const finishOutput = collectOutput(stdout, request.maxOutputBytes ?? DEFAULT_MAX_OUTPUT_BYTES);
      const finishComplaints = collectOutput(child.stderr, MAX_COMPLAINT_BYTES);
      const cause = await waitForEnd(child, request);
      const durationMs = Math.round(performance.now() - startedAt);
      await tree.end();
      const [output, complaints] = await Promise.all([finishOutput(), finishComplaints()]);
      signal?.throwIfAborted();
      if (cause instanceof Error) throw launch.failure(messageOf(cause));
      if (cause === 'ended' && complaints.droppedBytes === 0 && !complaints.output.includes(STARTED))
        throw launch.failure(complaints.output.trim().replace(/\s+/g, ' ') || `exit code ${String(child.exitCode)}`);
      const exitCode = cause === 'ended' ? child.exitCode : null;
      return {
        ...output,
        exitCode,
        durationMs,
        timedOut: cause === 'timeout',
        couldNotStart: isNotFoundCode(exitCode),
      };
    } finally {
      tree.release();
    }
  }, id);
}

async function start(
  launch: Launch,
  id: string,
  tempDir: string,
): Promise<{ child: ChildProcess; stdout: Readable | null }> {
  const isWindows = process.platform === 'win32';
  const { command, args, cwd, env } = isWindows ? underKeeper(launch, id) : launch;
  const pipe = isWindows ? undefined : await openPipe(join(tempDir, 'output'), env);
  const extra: number[] = [];
  try {
    if (launch.extraFile !== undefined) extra.push(openSync(launch.extraFile, 'r'));
    const child = spawn(command, args, {
      cwd,
      env: { ...env, [RUN_MARKER]: id },
      detached: true,
      stdio: ['ignore', pipe?.writerFd ?? 'pipe', 'pipe', ...extra],
    });
    return { child, stdout: pipe?.reader ?? child.stdout };
  } catch (error) {
    pipe?.reader.destroy();
    throw launch.failure(messageOf(error));
  } finally {
    for (const descriptor of [pipe?.writerFd ?? [], extra].flat()) closeSync(descriptor);
  }
}

async function waitForEnd(
  child: ChildProcess,
  { timeoutMs, signal }: CommandRequest,
): Promise<'ended' | 'timeout' | 'cancelled' | Error> {
  const listening = new AbortController();
  try {
    return await new Promise((finish) => {
      const timer = setAwakeTimer(() => finish('timeout'), timeoutMs);
      listening.signal.addEventListener('abort', () => timer.clear());
      signal?.addEventListener('abort', () => finish('cancelled'), { signal: listening.signal });
      if (signal?.aborted) finish('cancelled');
      child.on('exit', () => finish('ended')).on('error', finish);
    });
  } finally {
    listening.abort();
  }
}
