import { mkdirSync } from 'node:fs';
import { removePath } from '../../process/cleanup.js';
import { DEFAULT_TIMEOUT_MS } from '../../process/probe.js';
import { isDue } from '../../process/stored-login.js';
import { watchOver } from '../../process/watchdog.js';
import type { Cli } from '../agent.js';
import { describeLogin } from './stored-login.js';

/**
 * Holds Claude Code's refresh lock during `ask`, for a subcommand that has to see the login. `auth status` would begin a
 * refresh and exit after 8 s, with the new token or without. While the lock is taken, it begins none.
 */
export async function withoutRefresh<Result>(cli: Cli, ask: () => Promise<Result>): Promise<Result> {
  const { lock, tokens = [] } = describeLogin([], cli) ?? {};
  const isFresh = tokens.length > 0 && !tokens.some((token) => isDue(token, DEFAULT_TIMEOUT_MS));
  if (!lock || isFresh || !takeLock(lock.path)) return ask();
  const watch = watchOver({ paths: [lock.path] });
  try {
    return await ask();
  } finally {
    removePath(lock.path);
    watch.release();
  }
}

/** False if another process has it, or its folder cannot be written. */
function takeLock(path: string): boolean {
  try {
    mkdirSync(path);
    return true;
  } catch {
    return false;
  }
}
