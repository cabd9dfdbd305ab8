import type { Socket } from 'node:net';
import type { Leftovers } from './cleanup.js';
import { startEntry } from './start-entry.js';

// A process that is killed runs no exit handler. So a second process holds a pipe from this one, is sent the list of
// what to clean up whenever it changes, and acts on the last list when the pipe closes.

const IDLE_MS = 1000;

/** A shell waits in place of Node, which starts only if there is work: 1 MB instead of 40. */
const WAIT_IN_SHELL = `last='[]'; while IFS= read -r line; do last=$line; done
[ "$last" = '[]' ] || printf '%s\\n' "$last" | "$0" "$1"`;

const watched = new Set<Leftovers>();
let pipe: Socket | undefined;
let idleTimer: NodeJS.Timeout | undefined;

export interface Watch {
  update(leftovers: Leftovers): void;
  /** The owner has cleaned up by itself. */
  release(): void;
}

/** Has `leftovers` cleaned up if this process dies before it calls `release`. */
export function watchOver(leftovers: Leftovers): Watch {
  const entry = { ...leftovers };
  watched.add(entry);
  send();
  return {
    update(next) {
      Object.assign(entry, next);
      if (watched.has(entry)) send();
    },
    release() {
      if (watched.delete(entry)) send();
    },
  };
}

function send(): void {
  clearTimeout(idleTimer);
  pipe ??= startWatchdog();
  pipe?.write(`${JSON.stringify([...watched])}\n`);
  if (watched.size > 0) return;
  idleTimer = setTimeout(() => {
    pipe?.end();
    pipe = undefined;
  }, IDLE_MS).unref();
}

function startWatchdog(): Socket | undefined {
  const child = startEntry('watchdog', WAIT_IN_SHELL, { stdio: ['pipe', 'ignore', 'ignore'] });
  const input = (child.stdin as Socket | null) ?? undefined;
  const forget = (): void => {
    if (pipe === input) pipe = undefined;
  };
  child.on('error', forget).on('exit', forget);
  input?.on('error', forget).unref();
  return input;
}
