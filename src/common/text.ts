/** The first `length` UTF-16 units, or one fewer where the cut would split a surrogate pair. */
export function head(text: string, length: number): string {
  const splitsPair = length > 0 && (text.codePointAt(length - 1) ?? 0) > 0xffff;
  return text.slice(0, splitsPair ? length - 1 : Math.max(length, 0));
}

/** The last `length` UTF-16 units at most, after a mark if anything was cut. Redact first, as for `clip`. */
export function tail(text: string, length: number): string {
  if (text.length <= length) return text;
  return `…${structuredClone(text.slice(text.length - length)).replace(/^[\udc00-\udfff]/, '')}`;
}

/** Cuts with a visible mark. Redact first: half a secret no longer matches its pattern. */
export function clip(text: string, length: number, mark = '…[truncated]'): string {
  // A slice keeps its whole source string alive, so the short text is copied.
  return text.length <= length ? text : structuredClone(head(text, length)) + mark;
}

export function oneLine(text: string, length: number): string {
  return clip(
    head(text, length * 4)
      .replace(/\s+/g, ' ')
      .trim(),
    length,
    '…',
  );
}

/** Escape sequences' lead-ins, other control characters and direction overrides, but not newlines and tabs. */
export const CONTROL_CHARACTERS = /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

export function printable(text: string): string {
  return text.replace(CONTROL_CHARACTERS, '');
}

/** Spells out control characters, which can make code read as other code. */
export function revealControls(text: string): string {
  return text.replace(CONTROL_CHARACTERS, (character) => {
    return `‹U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}›`;
  });
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** The text that a person saved or piped, without its byte order mark. Throws an Error that says why it is none. */
export function decodeText(bytes: Uint8Array): string {
  let text: string;
  try {
    text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch (error) {
    throw new Error('it is not saved as UTF-8', { cause: error });
  }
  if (text.includes('\0')) throw new Error('it is not saved as UTF-8 text, but holds NUL bytes as UTF-16 does');
  return text;
}
