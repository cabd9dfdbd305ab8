// An owner shows that it works by touching a file, which needs no disk space. A watcher only asks whether the file's
// time changes, and never how old it is, so neither side's clock matters.
import { utimesSync } from 'node:fs';
import { startStopwatch } from '../common/awake-time.js';
import { fileStamp } from '../common/files.js';

const BEAT_MS = 500;

const beating = new Set<{ file: string }>();
/** One timer serves every file, so that an idle process wakes once for each beat. */
let timer: NodeJS.Timeout | undefined;

/** Touches `file`, whenever it exists, until the returned function is called. */
export function startHeartbeat(file: string): () => void {
  const entry = { file };
  beating.add(entry);
  timer ??= setInterval(touchAll, BEAT_MS).unref();
  return () => {
    beating.delete(entry);
    if (beating.size > 0) return;
    clearInterval(timer);
    timer = undefined;
  };
}

function touchAll(): void {
  const now = new Date();
  for (const { file } of beating) {
    try {
      utimesSync(file, now, now);
    } catch {
      // The next beat tries again.
    }
  }
}

/** Gives a function to poll: for how long `file` has been watched not to change. It is 0 right after a change. */
export function watchHeartbeat(file: string): () => number {
  let lastBeat = fileStamp(file);
  let silentMs = startStopwatch();
  return () => {
    const beat = fileStamp(file);
    // A file that cannot be seen is no proof of silence.
    if (beat !== '' && beat === lastBeat) return silentMs();
    lastBeat = beat;
    silentMs = startStopwatch();
    return 0;
  };
}
