import { parseJson } from '../common/json.js';

const OPENING = /^\s*<think(?:ing)?>/i;
const CLOSING = /<\/think(?:ing)?>/i;

/** Takes a leading `<think>` block out of a reply. Tags that the answer only quotes stay where they are. */
export function splitThinking(reply: string): { text: string; thinking: string } {
  const thoughts: string[] = [];
  let rest = lacksOpeningTag(reply) ? `<think>${reply}` : reply;
  for (let opening = OPENING.exec(rest); opening; opening = OPENING.exec(rest)) {
    const closing = CLOSING.exec(rest);
    thoughts.push(rest.slice(opening[0].length, closing?.index).trim());
    // A block that never closes means that the answer had not begun.
    rest = closing ? rest.slice(closing.index + closing[0].length) : '';
  }
  return { text: rest.trim(), thinking: thoughts.filter(Boolean).join('\n\n') };
}

/** Some chat templates put the opening tag in the prompt, so the reply has only the closing one. */
function lacksOpeningTag(reply: string): boolean {
  const closing = CLOSING.exec(reply);
  if (!closing || parseJson(reply) !== undefined) return false;
  const before = reply.slice(0, closing.index);
  const after = reply.slice(closing.index + closing[0].length);
  if (/<think(?:ing)?>/i.test(before)) return false;

  const isOdd = (text: string, mark: string): boolean => text.split(mark).length % 2 === 0;
  const line = before.slice(before.lastIndexOf('\n') + 1);
  const quoted =
    (isOdd(before, '```') && isOdd(after, '```')) || isOdd(line, '`') || isOdd(line.replaceAll('\\"', ''), '"');
  const midSentence = /\S $/.test(line.slice(-2)) && /^(?: [a-z]|[.,;:)]|$)/.test(after);
  return !quoted && !midSentence && !(line.endsWith("'") && after.startsWith("'"));
}
