import { head } from './text.js';

/** At most `length` characters: the start and the end, where a log or a diff says most. Redact first. */
export function cutMiddle(text: string, length: number): string {
  if (text.length <= length) return text;
  const markFor = (count: number): string => `\n[… ${count} characters cut …]\n`;
  const room = length - markFor(text.length).length;
  if (room <= 0) return head(text, length);
  const start = head(text, Math.ceil(room * 0.6));
  const end = text.slice(text.length - (room - start.length)).replace(/^[\udc00-\udfff]/, '');
  // A slice keeps its whole source string alive, so the short text is copied.
  return structuredClone(start + markFor(text.length - start.length - end.length) + end);
}

/** The largest length to which the longer texts can be cut so that all fit in `room`. Short ones stay whole. */
export function fairShare(texts: string[], room: number): number {
  let left = Math.max(room, 0);
  for (const [index, length] of texts
    .map((text) => text.length)
    .sort((a, b) => a - b)
    .entries()) {
    const share = Math.floor(left / (texts.length - index));
    if (length > share) return share;
    left -= length;
  }
  return Infinity;
}
