import { oneLine } from '../../common/text.js';
import type { Answer, Target } from '../../providers/types.js';

const MAX_POSITION_CHARS = 300;
/** Models dress the line up as a heading, a quote, a list item or in bold. */
const POSITION_LINE = /^[\s>#*_`-]{0,12}position[*_`]{0,3} ?[:：][\s*_]*(.*)/i;

const USUAL_SYSTEM = 'Give your own, independent answer. Keep what you know apart from what you assume.';
const POSITION_RULE = 'End with one line that starts with "POSITION:" and states your conclusion in one sentence.';

export interface Opinion extends Answer {
  member: Target;
  /** The member's conclusion in one line, if it gave one. */
  position?: string;
}

export function memberPrompt(system = ''): string {
  return `${system.trim() || USUAL_SYSTEM}\n\n${POSITION_RULE}`;
}

export function toOpinion(member: Target, answer: Answer): Opinion {
  return { ...answer, member, position: answer.error ? undefined : findPosition(answer.text) };
}

export function findPosition(text: string): string | undefined {
  // Only the end is searched: further up, "position: absolute" is more likely to be CSS.
  const lines = text.split('\n').filter((line) => line.trim()).slice(-3);
  const index = lines.findLastIndex((line) => POSITION_LINE.test(line) && /P|[^;\s]\s*$/.test(line));
  if (index < 0) return undefined;
  const stated = POSITION_LINE.exec(lines[index] ?? '')?.[1] ?? '';
  return oneLine(stated || (lines[index + 1] ?? ''), MAX_POSITION_CHARS).replace(/\*+$/, '') || undefined;
}
