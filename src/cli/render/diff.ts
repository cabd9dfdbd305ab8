import { revealControls } from '../../common/text.js';
import { paint, type Style } from '../output.js';

const LINE_STYLES: Record<string, Style> = { '+': 'green', '-': 'red', '@': 'cyan', '\\': 'dim' };

/** Gives a function that colours a diff piece by piece. A piece may end anywhere in a line. */
export function diffPainter(): (piece: string) => string {
  let isInHeader = false;
  let isInLine = false;
  let style: Style | Style[] = [];
  const paintLine = (text: string, index: number): string => {
    if (index > 0) isInLine = false;
    if (!isInLine && text !== '') {
      // Only its place tells a header's "--- a/file" from a removed line that begins with two dashes.
      if (text.startsWith('d') || text.startsWith('@')) isInHeader = text.startsWith('d');
      style = isInHeader ? 'bold' : (LINE_STYLES[text.charAt(0)] ?? []);
      isInLine = true;
    }
    return paint(style, text);
  };
  // A control character in a patch changes what the code does, so it is never dropped.
  return (piece) => revealControls(piece).split('\n').map(paintLine).join('\n');
}
