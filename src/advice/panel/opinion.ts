import { oneLine } from '../../common/text.js';
import type { CreditedAnswer } from '../../providers/askers.js';

const MAX_POSITION_CHARS = 300;
/** Models dress the line up as a heading or in bold, or run it on. In lower case it is more likely to be CSS. */
const POSITION_MARK = /(?:\bPOSITION|^[ \t>#*_`-]{0,12}Position)[*_`]{0,3} ?[:：][\s*_]{0,20}(.*)/gm;

const USUAL_SYSTEM = 'Give your own, independent answer. Keep what you know apart from what you assume.';
const POSITION_RULE = 'End with one line that starts with "POSITION:" and states your conclusion in one sentence.';

export interface Opinion extends CreditedAnswer {
  /** The member's conclusion in one line, if it gave one. */
  position?: string;
}

export function memberPrompt(system = ''): string {
  return `${system.trim() || USUAL_SYSTEM}\n\n${POSITION_RULE}`;
}

export function toOpinion(answer: CreditedAnswer): Opinion {
  return { ...answer, position: answer.error ? undefined : findPosition(answer.text) };
}

export function findPosition(text: string): string | undefined {
  const stated = [...text.matchAll(POSITION_MARK)].at(-1)?.[1] ?? '';
  return oneLine(stated, MAX_POSITION_CHARS).replace(/\*+$/, '') || undefined;
}
