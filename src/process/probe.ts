import spawn from 'cross-spawn';
import { messageOf } from '../common/errors.js';
import type { Env } from '../config/setting.js';
import { platform } from './platform/choose.js';
import { identify } from './process-table.js';
import { endTree, signalProcess } from './tree.js';
import { watchOver } from './watchdog.js';

export const DEFAULT_TIMEOUT_MS = 30_000;
export const MAX_OUTPUT_BYTES: number = 256 * 1024 * 1024;
const DRAIN_MS = 500;

export interface ProbeOptions {
  cwd?: string;
  env: Env;
  signal?: AbortSignal;
  input?: string | Buffer;
  timeoutMs?: number;
  /** Takes stdout in place of the result, with no limit. If it throws, the process is stopped with that message. */
  onStdout?: (chunk: Buffer) => void;
}

export interface ProbeResult {
  /** Null if it could not start or was stopped; `stderr` then says why. */
  exitCode: number | null;
  stdout: string;
  stdoutBytes: Buffer;
  stderr: string;
}

/** Runs a short helper process, never an agent's turn. It throws only if `signal` aborts, and leaves no process. */
export async function probe(command: string, args: readonly string[], options: ProbeOptions): Promise<ProbeResult> {
  const { cwd, env, signal, input, onStdout, timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  signal?.throwIfAborted();
  const watch = watchOver({});
  const child = spawn(command, args, { cwd, env, detached: platform.hasProcessGroups, windowsHide: true });
  // Windows has no process groups, and ends the helper with this process anyway.
  const root = child.pid === undefined || !platform.hasProcessGroups ? undefined : identify(child.pid);
  watch.update({ tree: { root } });

  const stdout: Buffer[] = [];
  const stderr: Buffer[] = [];
  let timer: NodeJS.Timeout | undefined;
  let onAbort = (): void => undefined;
  const problem = await new Promise<string | undefined>((finish) => {
    let size = 0;
    const collect = (chunks: Buffer[]) => (chunk: Buffer) => {
      if ((size += chunk.length) <= MAX_OUTPUT_BYTES) chunks.push(chunk);
      else finish(`it printed more than ${MAX_OUTPUT_BYTES} bytes`);
    };
    const handOn = (chunk: Buffer): void => {
      try {
        onStdout?.(chunk);
      } catch (error) {
        child.stdout?.destroy();
        finish(messageOf(error));
      }
    };
    child.stdout?.on('data', onStdout ? handOn : collect(stdout));
    child.stderr?.on('data', collect(stderr));
    child.stdin?.on('error', () => undefined).end(input);
    child.on('error', (error) => finish(error.message)).on('close', () => finish(undefined));
    child.on('exit', () => {
      if (root) signalProcess(-root.pid, 'SIGKILL');
      setTimeout(() => setImmediate(finish, undefined), DRAIN_MS).unref();
    });
    timer = setTimeout(finish, timeoutMs, `it did not finish within ${timeoutMs / 1000} s`);
    signal?.addEventListener('abort', (onAbort = () => finish('it was cancelled')));
  });

  clearTimeout(timer);
  signal?.removeEventListener('abort', onAbort);
  if (problem !== undefined) {
    if (root) await endTree({ root }, child);
    else child.kill();
  }
  child.stdout?.destroy();
  child.stderr?.destroy();
  watch.release();
  signal?.throwIfAborted();

  const stdoutBytes = Buffer.concat(stdout);
  return {
    exitCode: problem === undefined ? child.exitCode : null,
    stdoutBytes,
    get stdout() {
      return stdoutBytes.toString();
    },
    stderr: problem ?? Buffer.concat(stderr).toString(),
  };
}
