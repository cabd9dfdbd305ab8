// Foreign text inside Markdown that someone else may render, and whose renderer would run a tag or fetch an image.

const FENCED = /^```\w*\n([^]*?)(?:\n```$|(?![^]))/m;
/** A simple code span or an escape, which stay; or something active, which is escaped. */
const INLINE = /`[^`\n|]+`(?!`)|\\.|(<(?=[a-z/!?])|!(?=\[)|`|~(?=~~)|(?<=\])[(:])/gi;
/** GitHub's link for a bare address runs to the next space, and would swallow an escape or the start of a code span. */
const AFTER_ADDRESS = /(?=\\?[<`])(?<=(?::\/\/|www\.)[^\s<`]*)/iy;

export function inline(text: string): string {
  return escapeActive(text.replace(/\s+/g, ' '));
}

/** A block quote, so that a heading in it is not taken for one of the review's own. */
export function quoted(text: string): string {
  return text
    .trim()
    .replace(/\r\n?|[\u2028\u2029]/g, '\n')
    .split(FENCED)
    .map((part, index) => (index % 2 === 0 ? escapeActive(part) : codeBlock(part)))
    .join('')
    .replace(/(?<=^|\n)(?=[^])/g, '> ');
}

export function code(text: string): string {
  const ticks = backticks(text, 1);
  return ticks.length > 1 ? `${ticks} ${text} ${ticks}` : `${ticks}${text}${ticks}`;
}

export function codeBlock(text: string): string {
  const fence = backticks(text, 3);
  return `${fence}\n${text}\n${fence}`;
}

function escapeActive(text: string): string {
  return text.replace(INLINE, (match, active, offset: number) => {
    AFTER_ADDRESS.lastIndex = offset;
    return (AFTER_ADDRESS.test(text) ? ' ' : '') + (active ? `\\${match}` : match);
  });
}

/** A run of backticks that nothing in `text` can close. */
function backticks(text: string, atLeast: number): string {
  return '`'.repeat((text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length + 1), atLeast));
}
