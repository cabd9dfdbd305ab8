import { setMaxListeners } from 'node:events';

/** A run needs 5 s to go from SIGTERM to SIGKILL. What is left after this long is the watchdog's. */
const EXIT_GRACE_MS = 7000;

/**
 * Aborts on SIGINT, SIGTERM or SIGHUP. The process then ends by itself once its calls have cleaned up,
 * or is ended after a short grace.
 */
export function watchForShutdown(): AbortController {
  const shutdown = new AbortController();
  setMaxListeners(0, shutdown.signal);
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => shutdown.abort());
  shutdown.signal.addEventListener('abort', () => setTimeout(() => process.exit(), EXIT_GRACE_MS).unref());
  // A reader that went away must not crash the process while it cleans up.
  process.stdout.on('error', () => undefined);
  process.stderr.on('error', () => undefined);
  return shutdown;
}
