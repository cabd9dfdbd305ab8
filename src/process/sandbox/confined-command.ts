import { spawn, type ChildProcess } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { closeSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setAwakeTimer } from '../../common/awake-time.js';
import { HubError, messageOf } from '../../common/errors.js';
import { isInside, realPath } from '../../common/paths.js';
import type { AgentSettings } from '../../config/agent-settings.js';
import type { Env } from '../../config/setting.js';
import { readLines } from '../lines.js';
import { tempVariables, withTempDirectory } from '../temp-directory.js';
import { trackTree } from '../track-tree.js';
import { RUN_MARKER } from '../tree-members.js';
import { ISOLATION, SYSTEM_FOLDERS } from './bubblewrap.js';
import { findSandbox } from './choose.js';
import { openPipe, readOutputEnd, type OutputEnd } from './command-output.js';
import { confinedMounts, type DiskView } from './confined-mounts.js';
import { internetSocketsOnly } from './socket-filter.js';

const DEFAULT_MAX_OUTPUT_BYTES = 64 * 1024;
/** Linux takes no longer argument. */
const MAX_COMMAND_BYTES = 128 * 1024 - 1;
const FILTER_FD = 3;
/** Stderr joins stdout inside, so that whatever arrives on stderr is bubblewrap's own. */
const START_IN_SHELL = 'exec 2>&1; cd "$1" && exec /bin/sh -c -- "$2"';

export interface CommandRequest {
  /** A command line for `/bin/sh`. */
  command: string;
  /** The host's network, in place of a loopback of the command's own. The host's Unix sockets stay closed. */
  network?: boolean;
  timeoutMs: number;
  maxOutputBytes?: number;
  signal?: AbortSignal;
}

export interface Confinement extends Omit<DiskView, 'replaced'> {
  sandbox: AgentSettings['sandbox'];
  cwd: string;
  /** The user's home folder. The command finds an empty one there, and another at `/tmp`. */
  home: string;
  /** All of the command's environment. */
  env: Env;
}

export interface CommandOutcome extends OutputEnd {
  /** Null if it timed out, or if its sandbox was killed. As in a shell, a signal gives 128 plus its number. */
  exitCode: number | null;
  durationMs: number;
  timedOut: boolean;
  /** The shell did not find a program that the command names, or could not execute it. */
  couldNotStart: boolean;
}

/**
 * Runs a command that nobody has vouched for inside bubblewrap. It throws `sandbox_unavailable` if the command could
 * not be confined, and the reason of `signal` if that aborts. Either way, none of its processes is left.
 */
export async function runConfined(request: CommandRequest, confinement: Confinement): Promise<CommandOutcome> {
  const { command, network, signal } = request;
  if (command.includes('\0') || Buffer.byteLength(command) > MAX_COMMAND_BYTES)
    throw new HubError('invalid_argument', 'A command must be shorter than 128 KiB, and hold no NUL character.');
  signal?.throwIfAborted();
  const program = await findBubblewrap(confinement);
  const filter = network ? internetSocketsOnly() : undefined;
  if (network && !filter) throw unavailable(`the hub cannot close the host's sockets on ${process.arch}`);

  return withTempDirectory(async (tempDir) => {
    const { replaced, variables } = makePrivateFolders(tempDir, confinement.home);
    const args = [
      ...confinedMounts({ ...confinement, replaced }),
      ...ISOLATION,
      ...(filter ? ['--seccomp', String(FILTER_FD)] : ['--unshare-net']),
      ...['--', '/bin/sh', '-c', START_IN_SHELL, 'sh', confinement.cwd, command],
    ];
    if (filter) writeFileSync(join(tempDir, 'filter'), filter);
    const { reader, writerFd } = await openPipe(join(tempDir, 'output'), confinement.env);
    const start = (marker: string): ChildProcess => {
      const descriptors = [writerFd];
      try {
        if (filter) descriptors.push(openSync(join(tempDir, 'filter'), 'r'));
        // Bubblewrap's own environment can be read from inside, so it gets no more than the command.
        const env = { ...confinement.env, ...variables, [RUN_MARKER]: marker };
        const extra = descriptors.slice(1);
        return spawn(program, args, { cwd: '/', env, detached: true, stdio: ['ignore', writerFd, 'pipe', ...extra] });
      } finally {
        descriptors.forEach((descriptor) => closeSync(descriptor));
      }
    };
    const [ending, output] = await Promise.all([
      runToEnd(start, request),
      readOutputEnd(reader, request.maxOutputBytes ?? DEFAULT_MAX_OUTPUT_BYTES),
    ]);
    return { ...ending, ...output };
  });
}

async function runToEnd(
  start: (marker: string) => ChildProcess,
  { timeoutMs, signal }: CommandRequest,
): Promise<Omit<CommandOutcome, keyof OutputEnd>> {
  const marker = randomBytes(8).toString('hex');
  const tree = trackTree(marker);
  const startedAt = performance.now();
  const listening = new AbortController();
  try {
    const child = start(marker);
    if (child.pid !== undefined) tree.adopt(child, child.pid);
    const complaints: string[] = [];
    const complaintsRead = readLines(child.stderr ?? [], { onLine: (line) => complaints.push(line) });
    const cause = await new Promise<'ended' | 'timeout' | 'cancelled'>((finish) => {
      const timer = setAwakeTimer(() => finish('timeout'), timeoutMs);
      listening.signal.addEventListener('abort', () => timer.clear());
      signal?.addEventListener('abort', () => finish('cancelled'), { signal: listening.signal });
      if (signal?.aborted) finish('cancelled');
      child.on('exit', () => finish('ended'));
      child.on('error', (error) => {
        complaints.push(messageOf(error));
        finish('ended');
      });
    });
    const durationMs = Math.round(performance.now() - startedAt);
    await Promise.all([tree.end(), complaintsRead]);
    signal?.throwIfAborted();
    if (cause === 'ended' && child.exitCode !== 0 && complaints.length > 0)
      throw unavailable(`bubblewrap does not start: ${complaints.join(' ')}`);
    const exitCode = cause === 'ended' ? child.exitCode : null;
    return { exitCode, durationMs, timedOut: cause === 'timeout', couldNotStart: exitCode === 126 || exitCode === 127 };
  } finally {
    listening.abort();
    tree.release();
  }
}

/** The home folder keeps its path, because version managers find their toolchains below it. */
function makePrivateFolders(tempDir: string, home: string): { replaced: DiskView['replaced']; variables: Env } {
  const realHome = realPath(home);
  // A service's home may be missing, or be `/`.
  const isUsable = realHome !== undefined && !SYSTEM_FOLDERS.some((folder) => isInside(realHome, folder));
  const replaced = ['/tmp', ...(isUsable ? [home] : [])].map((path, index) => {
    const by = join(tempDir, `private-${index}`);
    mkdirSync(by);
    return { path, by };
  });
  return { replaced, variables: { ...tempVariables('/tmp'), HOME: isUsable ? home : '/tmp' } };
}

export async function findBubblewrap({ sandbox: mode, env }: Pick<Confinement, 'sandbox' | 'env'>): Promise<string> {
  // sandbox-exec cannot give a command a loopback of its own, or end all of its processes.
  if (process.platform !== 'linux') throw unavailable('that needs bubblewrap, which runs only on Linux and in WSL 2');
  const choice = await findSandbox(mode, env);
  if (!choice.sandbox) throw unavailable(choice.reason);
  return choice.sandbox.program;
}

function unavailable(reason: string): HubError {
  return new HubError('sandbox_unavailable', `The command was not run, as it cannot be confined: ${reason}.`);
}
