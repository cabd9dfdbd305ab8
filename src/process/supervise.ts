import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { execa, type Options } from 'execa';
import { HubError } from '../common/errors.js';
import type { Env } from '../config/setting.js';
import { readLines, type LineHandlers } from './lines.js';
import { identify, listProcesses } from './process-table.js';
import { openSpool } from './spool.js';
import { endTree, findMembers, isRunning, RUN_MARKER, type ProcessTree } from './tree.js';
import { watchOver, type Watch } from './watchdog.js';

/** Listing processes takes a second on Windows, and milliseconds elsewhere. */
const TRACK_EVERY_MS = process.platform === 'win32' ? 15_000 : 1000;
const DRAIN_MS = 500;

export interface Supervised {
  command: string;
  args: string[];
  cwd: string;
  env: Env;
  input: string;
  marker: string;
  /** A private directory, for the spool. */
  tempDir: string;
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
  const spool = await openSpool(run.tempDir);
  const tree: ProcessTree = { marker: run.marker };
  const watch = watchOver({ tree });
  let tracker: NodeJS.Timeout | undefined;
  try {
    run.signal.throwIfAborted();
    const child = execa(run.command, run.args, {
      cwd: run.cwd,
      env: { ...run.env, [RUN_MARKER]: run.marker },
      extendEnv: false,
      shell: false,
      detached: true,
      cleanup: false,
      buffer: false,
      reject: false,
      // execa passes any descriptor on; only its types stop at 9.
      stdio: ['pipe', (spool?.writerFd ?? 'pipe') as 'pipe', 'pipe'],
    } satisfies Options);
    if (child.pid === undefined) {
      throw new HubError('spawn_failed', `Cannot start ${run.command}: ${(await child).originalMessage ?? ''}`);
    }
    tree.root = identify(child.pid);
    watch.update({ tree });
    const identified = identifyRoot(tree, child, watch);
    tracker = setInterval(() => void trackMembers(tree, child, watch), TRACK_EVERY_MS);
    child.stdin.on('error', () => undefined).end(run.input);

    const stop = new AbortController();
    const exited = once(child, 'exit', stop).catch(() => undefined);
    const aborted = once(run.signal, 'abort', stop).catch(() => undefined);
    const gone = Promise.race([exited, aborted])
      .then(() => identified)
      .then(() => endTree(tree, child));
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
    return { exitCode: child.exitCode, signal: child.signalCode };
  } finally {
    clearInterval(tracker);
    watch.release();
    await spool?.close();
  }
}

type Child = Pick<ChildProcess, 'exitCode' | 'signalCode'>;

/** Fills in the root's start time where that takes a query. After its exit, the pid may be another's. */
async function identifyRoot(tree: ProcessTree, child: Child, watch: Watch): Promise<void> {
  if (!tree.root || tree.root.started) return;
  const { pid } = tree.root;
  const started = (await listProcesses(pid))?.find((entry) => entry.pid === pid)?.started;
  if (started === undefined || !isRunning(child)) return;
  tree.root = { pid, started };
  watch.update({ tree });
}

async function trackMembers(tree: ProcessTree, child: Child, watch: Watch): Promise<void> {
  await identifyRoot(tree, child, watch);
  tree.seen = (await findMembers(tree)) ?? tree.seen;
  watch.update({ tree });
}

/** The stream's chunks. A stray process that holds the pipe open cannot keep the run from ending. */
async function* drain(stream: Readable, writersGone: Promise<void>): AsyncGenerator<Buffer> {
  void writersGone.then(() => setTimeout(() => stream.destroy(), DRAIN_MS).unref());
  try {
    yield* stream;
  } catch {
    // Destroyed above.
  }
}
