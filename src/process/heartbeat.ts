// An owner shows that it works by touching a file, which needs no disk space. A watcher only asks whether the file's
// time changes, and never how old it is, so neither side's clock matters.
import { statSync, utimesSync } from 'node:fs';
import { startStopwatch } from '../common/awake-time.js';

const BEAT_MS = 500;

/** Touches `file`, whenever it exists, until the returned function is called. */
export function startHeartbeat(file: string): () => void {
  const timer = setInterval(() => {
    try {
      const now = new Date();
      utimesSync(file, now, now);
    } catch {
      // The next beat tries again.
    }
  }, BEAT_MS).unref();
  return () => clearInterval(timer);
}

/** Gives a function to poll: for how long `file` has been watched not to change. It is 0 right after a change. */
export function watchHeartbeat(file: string): () => number {
  let lastBeat = readBeat(file);
  let silentMs = startStopwatch();
  return () => {
    const beat = readBeat(file);
    if (beat !== undefined && beat === lastBeat) return silentMs();
    lastBeat = beat;
    silentMs = startStopwatch();
    return 0;
  };
}

/** Undefined for a file that cannot be seen, which is no proof of silence. */
function readBeat(file: string): string | undefined {
  try {
    const { ino, mtimeNs, ctimeNs } = statSync(file, { bigint: true });
    return [ino, mtimeNs, ctimeNs].join();
  } catch {
    return undefined;
  }
}
