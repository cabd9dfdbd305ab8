import { fit } from './columns.js';
import { terminalWidth } from './output.js';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
export const FRAME_MS = 100;
// Erasing line by line matters: tmux takes "erase below" from the top row for a clear, and saves the screen each time.
const ERASE_LINE = '\r\u001b[2K';

export function canRedraw(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY && process.env.TERM !== 'dumb';
}

export function spinnerAt(elapsedMs: number): string {
  return SPINNER.charAt((elapsedMs / FRAME_MS) % SPINNER.length);
}

/** Lines at the end of a terminal's output that are drawn over and over. */
export class LiveLines {
  readonly #stream: NodeJS.WriteStream;
  #height = 0;

  constructor(stream: NodeJS.WriteStream) {
    this.#stream = stream;
  }

  /** Replaces the live lines. The lines of `log` go above them and stay, and are all that a pipe gets. */
  draw(lines: string[], log: string[] = []): void {
    const stream = this.#stream;
    if (!canRedraw(stream)) {
      if (log.length > 0) stream.write(`${log.join('\n')}\n`);
      return;
    }
    // A line that wraps or scrolls off the screen could not be erased again.
    const room = Math.max((stream.rows || Infinity) - 1, 2);
    const shown = lines.length > room ? [...lines.slice(0, room - 1), `and ${lines.length - room + 1} more`] : lines;
    const written = [...log, ...shown.map((line) => fit(line, terminalWidth(stream) - 1))];
    const spare = Math.max(this.#height - written.length, 0);
    const text = [...written, ...Array<string>(spare).fill('')].map((line) => `${ERASE_LINE}${line}\n`).join('');
    stream.write(cursorUp(this.#height) + text + cursorUp(spare));
    this.#height = shown.length;
  }
}

function cursorUp(count: number): string {
  return count > 0 ? `\u001b[${count}A` : '';
}
