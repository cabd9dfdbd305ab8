import { DURATIONS } from '../common/durations.js';
import { oneLine } from '../common/text.js';
import type { Redact } from '../policy/redact.js';

const MIN_GAP_MS = 250;
const MAX_MESSAGE_CHARS = 300;

export interface ProgressReporter {
  report: (message: string, source?: string) => void;
  stop: () => void;
}

/** Sends what each source is doing: on activity, at most four times a second, and as a heartbeat while nothing happens. */
export function startProgress(send: (progress: number, message: string) => void, redact: Redact): ProgressReporter {
  const startedAt = performance.now();
  const latest = new Map<string, string>();
  let count = 0;
  let sentAt = -Infinity;
  let stopped = false;
  let timer = setTimeout(flush, DURATIONS.progressHeartbeat);

  function flush(): void {
    sentAt = performance.now();
    const doing = oneLine(redact([...latest.values()].join(' | ')), MAX_MESSAGE_CHARS) || 'working';
    send(++count, `${doing} (${Math.round((sentAt - startedAt) / 1000)} s)`);
    timer = setTimeout(flush, DURATIONS.progressHeartbeat);
  }

  return {
    report(message, source = '') {
      if (stopped) return;
      latest.set(source, source ? `${source}: ${message}` : message);
      clearTimeout(timer);
      const waitMs = sentAt + MIN_GAP_MS - performance.now();
      if (waitMs > 0) timer = setTimeout(flush, waitMs);
      else flush();
    },
    stop() {
      stopped = true;
      clearTimeout(timer);
    },
  };
}
