import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { HubError } from '../common/errors.js';
import { readLines, type LineHandlers } from './lines.js';
import { signalBehind, withSandboxParent } from './sandbox-parent.js';
import { openSpool } from './spool.js';
import { startCli, type CommandLine } from './start-cli.js';
import { trackTree } from './track-tree.js';
import { RUN_MARKER } from './tree-members.js';

const DRAIN_MS = 500;

/** A running program's stdin. What is written after the program has closed it is dropped. */
export interface ProcessInput {
  write(text: string): void;
  end(): void;
}

export interface Supervised extends CommandLine {
  /** All of the input, or a function that gets stdin once the program has started and before any output is read. */
  input: string | ((stdin: ProcessInput) => void);
  marker: string;
  /** A private directory, for the spool. Without one, stdout is a pipe. */
  tempDir?: string;
  /** Ends the whole tree. */
  signal: AbortSignal;
  stdout: LineHandlers;
  stderr: LineHandlers;
}

export interface Exit {
  exitCode: number | null;
  signal: string | null;
}

/** Runs a CLI to its end. When this resolves, all of its output was read and none of its processes is left. */
export async function supervise(run: Supervised): Promise<Exit> {
  const spool = run.tempDir === undefined ? undefined : await openSpool(run.tempDir);
  const tree = trackTree(run.marker);
  try {
    run.signal.throwIfAborted();
    const env = { ...run.env, [RUN_MARKER]: run.marker };
    const child = startCli(withSandboxParent({ ...run, env }), spool?.writerFd);
    if (child.pid === undefined) {
      throw new HubError('spawn_failed', `Cannot start ${run.command}: ${(await child).originalMessage ?? ''}`);
    }
    tree.adopt(child, child.pid);
    child.stdin.on('error', () => undefined);
    if (typeof run.input === 'string') child.stdin.end(run.input);
    else run.input(child.stdin);

    const stop = new AbortController();
    const exited = once(child, 'exit', stop).catch(() => undefined);
    const aborted = once(run.signal, 'abort', stop).catch(() => undefined);
    const gone = Promise.race([exited, aborted]).then(() => tree.end());
    try {
      await Promise.all([
        readLines(spool ? spool.follow(gone) : drain(child.stdout, gone), run.stdout),
        readLines(drain(child.stderr, gone), run.stderr),
        gone,
      ]);
      await Promise.race([exited, once(AbortSignal.timeout(DRAIN_MS), 'abort')]);
    } finally {
      stop.abort();
      await gone;
    }
    const signal = child.signalCode ?? signalBehind(run, child.exitCode) ?? null;
    return { exitCode: signal === null ? child.exitCode : null, signal };
  } finally {
    tree.release();
    await spool?.close();
  }
}

/** The stream's chunks. A stray process that holds the pipe open cannot keep the run from ending. */
async function* drain(stream: Readable, writersGone: Promise<void>): AsyncGenerator<Buffer> {
  void writersGone.then(() => setTimeout(() => stream.destroy(), DRAIN_MS).unref());
  try {
    yield* stream;
  } catch {
    // The timer above has destroyed the stream.
  }
}
