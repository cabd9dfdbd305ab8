import { clip, printable } from '../../../common/text.js';
import { code, codeBlock, inline, quoted } from '../markdown-text.js';

// Foreign text in a comment on GitHub, which also acts on mentions, references to issues and bare addresses.
// Each text is cut before it is escaped, so that no cut opens a fence.

const MAX_LINE_CHARS = 500;
const MAX_BLOCK_CHARS = 4000;
const ZERO_WIDTH_SPACE = '\u200b';
/** In escaped text: code, in which GitHub acts on nothing, and escapes that could be taken for its start. */
const INERT = /^> (`{3,})\n[^]*?\n> \1$|`[^`\n]+`|\\[\\`]/;
/** An entity could spell any of the others. An address could also swallow the backtick that opens a code span. */
const TRIGGER = /[@#]|&(?=\w+;)|gh(?=\\?-)|:(?=\\?\/)|www(?=\\?\.)/;
const INERT_OR_TRIGGER = new RegExp(`${INERT.source}|(${TRIGGER.source})`, 'gim');

export function safeLine(text: string): string {
  return defuse(inline(tidy(text, MAX_LINE_CHARS)));
}

export function safeQuote(text: string): string {
  return defuse(quoted(tidy(text, MAX_BLOCK_CHARS)));
}

export function safeCode(text: string): string {
  return code(tidy(text, MAX_LINE_CHARS).replace(/\s/g, ' ') || ' ');
}

export function safeCodeBlock(text: string): string {
  return codeBlock(tidy(text, MAX_BLOCK_CHARS));
}

/** JavaScript ends a line at U+2028 and U+2029, and Markdown does not. */
function tidy(text: string, length: number): string {
  return printable(clip(text, length).replace(/[\u2028\u2029]/g, '\n'));
}

/** A backslash does not stop a mention, since GitHub looks for those in the rendered text. */
function defuse(escaped: string): string {
  return escaped.replace(INERT_OR_TRIGGER, (match, _fence, trigger) => (trigger ? match + ZERO_WIDTH_SPACE : match));
}
