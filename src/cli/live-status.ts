import { oneLine } from '../common/text.js';
import type { CallContext, Hub } from '../hub/hub.js';
import { wrapLines } from './columns.js';
import { paint, plain } from './output.js';

const FRAME_MS = 100;
const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const MAX_ACTIVITY_CHARS = 300;

/** Runs `work` with one live line for each agent on stderr, if that is a terminal. The lines are gone afterwards. */
export async function withLiveStatus<Result>(
  hub: Hub,
  signal: AbortSignal,
  work: (context: CallContext) => Promise<Result>,
): Promise<Result> {
  const { stderr } = process;
  if (!stderr.isTTY) return work({ signal });

  const startedAt = performance.now();
  const latest = new Map<string, { message: string; shown?: string }>();
  let drawnLines = 0;
  const erase = (): string => (drawnLines > 0 ? `\u001b[${drawnLines}F\u001b[J` : '');
  const timer = setInterval(() => {
    const elapsedMs = performance.now() - startedAt;
    const lead = `${SPINNER.charAt((elapsedMs / FRAME_MS) % SPINNER.length)} ${Math.floor(elapsedMs / 1000)} s`;
    const width = Math.max(...[...latest.keys()].map(({ length }) => length));
    const lines = [...latest].map(([source, entry]) => {
      entry.shown ??= plain(oneLine(hub.redact(entry.message), MAX_ACTIVITY_CHARS));
      const line = `${paint('cyan', lead, stderr)} ${paint('bold', source.padEnd(width), stderr)} ${entry.shown}`;
      return `${wrapLines(line, Math.max(stderr.columns - 1, 20))[0] ?? ''}\n`;
    });
    stderr.write(erase() + lines.join(''));
    drawnLines = lines.length;
  }, FRAME_MS);

  try {
    return await work({ signal, onProgress: (message, source = '') => latest.set(source, { message }) });
  } finally {
    clearInterval(timer);
    stderr.write(erase());
  }
}
