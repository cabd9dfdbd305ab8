import { oneLine } from '../common/text.js';
import type { CallContext, Hub } from '../hub/hub.js';
import { canRedraw, FRAME_MS, LiveLines, spinnerAt } from './live-lines.js';
import { paint, plain } from './output.js';
import { shortenActivity } from './shorten-activity.js';

const MAX_ACTIVITY_CHARS = 300;

/** Runs `work` with one live line for each agent on stderr, if that is a terminal. The lines are gone afterwards. */
export async function withLiveStatus<Result>(
  hub: Hub,
  signal: AbortSignal,
  work: (context: CallContext) => Promise<Result>,
): Promise<Result> {
  const { stderr } = process;
  if (!canRedraw(stderr)) return work({ signal });

  const startedAt = performance.now();
  const latest = new Map<string, { message: string; shown?: string }>();
  const live = new LiveLines(stderr);
  const timer = setInterval(() => {
    const elapsedMs = performance.now() - startedAt;
    const lead = `${spinnerAt(elapsedMs)} ${Math.floor(elapsedMs / 1000)} s`;
    const width = Math.max(...[...latest.keys()].map(({ length }) => length));
    const lines = [...latest].map(([source, entry]) => {
      entry.shown ??= plain(
        oneLine(shortenActivity(hub.redact(entry.message), { cwd: process.cwd() }), MAX_ACTIVITY_CHARS),
      );
      return `${paint('cyan', lead, stderr)} ${paint('bold', source.padEnd(width), stderr)} ${entry.shown}`;
    });
    live.draw(lines);
  }, FRAME_MS);

  try {
    return await work({ signal, onProgress: (message, source = '') => latest.set(source, { message }) });
  } finally {
    clearInterval(timer);
    live.draw([]);
  }
}
