import { mkdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startStopwatch } from '../common/awake-time.js';
import { makePrivateDirectory } from '../common/files.js';
import { asObject } from '../common/json.js';
import { removePath } from '../process/cleanup.js';
import { startHeartbeat, watchHeartbeat } from '../process/heartbeat.js';

const ABANDONED_MS = 5000;
const MAX_WAIT_MS = 30_000;
const MAX_PAUSE_MS = 50;

/** Runs a short, synchronous `section` while no other process is in one for `path`. */
export async function withFileLock<Result>(path: string, section: () => Result): Promise<Result> {
  const waitedMs = startStopwatch();
  const release = await takeFileLock(path, ABANDONED_MS, () => {
    if (waitedMs() > MAX_WAIT_MS) throw new Error(`${path}.lock was not released within ${MAX_WAIT_MS / 1000} s.`);
  });
  try {
    return section();
  } finally {
    release();
  }
}

/**
 * Waits for the lock on `path`, and resolves to the function that frees it. `onWait` throws to give up.
 * A lock is broken once its heartbeat was watched to stand still for `abandonedMs`, and never because of its age.
 */
export async function takeFileLock(path: string, abandonedMs: number, onWait: () => void): Promise<() => void> {
  const lock = `${path}.lock`;
  makePrivateDirectory(dirname(path));
  const silentMs = watchHeartbeat(lock);
  for (let pauseMs = 4; !create(lock); pauseMs = Math.min(pauseMs * 2, MAX_PAUSE_MS)) {
    onWait();
    if (silentMs() >= abandonedMs) rmSync(lock, { recursive: true, force: true });
    else await sleep(pauseMs * (1 + Math.random()));
  }
  const stopHeartbeat = startHeartbeat(lock);
  return () => {
    stopHeartbeat();
    removePath(lock);
  };
}

/** Only one process can create a directory, on any file system. */
function create(lock: string): boolean {
  try {
    mkdirSync(lock);
    return true;
  } catch (error) {
    if (asObject(error).code === 'EEXIST') return false;
    throw error;
  }
}
