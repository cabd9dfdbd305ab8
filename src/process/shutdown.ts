import { setMaxListeners } from 'node:events';

/** A run needs 5 s to go from SIGTERM to SIGKILL. The watchdog ends what is left after this long. */
const EXIT_GRACE_MS = 7000;

export const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/**
 * Aborts on SIGINT, SIGTERM or SIGHUP. The process then ends by itself once its calls have cleaned up,
 * or is ended after `drainMs` and a short grace.
 */
export function watchForShutdown(drainMs = 0): AbortController {
  const shutdown = new AbortController();
  setMaxListeners(0, shutdown.signal);
  for (const name of STOP_SIGNALS) process.on(name, () => shutdown.abort());
  shutdown.signal.addEventListener('abort', () => setTimeout(() => process.exit(), drainMs + EXIT_GRACE_MS).unref());
  // A reader that went away must not crash the process while it cleans up.
  process.stdout.on('error', () => undefined);
  process.stderr.on('error', () => undefined);
  return shutdown;
}
