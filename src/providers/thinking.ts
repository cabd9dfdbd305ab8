import { parseJson } from '../common/json.js';

interface Marks {
  opening: RegExp;
  closing: RegExp;
  /** What such a model puts around the answer that follows. */
  aroundAnswer?: RegExp;
}

/** How the model families mark their thinking, when a server passes the marks on as text. */
const MARKS: Marks[] = [
  { opening: /<(?:\w+:)?think(?:ing)?>/i, closing: /<\/(?:\w+:)?think(?:ing)?>/i },
  { opening: /<thoughts?>/i, closing: /<\/thoughts?>/i },
  { opening: /<reasoning>/i, closing: /<\/reasoning>/i },
  { opening: /\[THINK\]/, closing: /\[\/THINK\]/ },
  { opening: /◁think▷/, closing: /◁\/think▷/ },
  { opening: /<\|channel>thought/, closing: /<channel\|>/ },
  {
    opening: /(?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>/,
    closing: /<\|end\|>|(?=<\|channel\|>final)/,
    aroundAnswer: /^(?:<\|start\|>assistant)?<\|channel\|>final[^]{0,40}?<\|message\|>|<\|(?:return|end)\|>$/g,
  },
  {
    opening: /<\|(?:begin_of_thought|START_THINKING)\|>/,
    closing: /<\|(?:end_of_thought|END_THINKING)\|>/,
    aroundAnswer: /^<\|(?:begin_of_solution|START_RESPONSE)\|>|<\|(?:end_of_solution|END_RESPONSE)\|>$/g,
  },
];

/** Takes the leading blocks of thinking out of a reply. Marks that the answer only quotes stay where they are. */
export function splitThinking(reply: string): { text: string; thinking: string } {
  const thoughts: string[] = [];
  let rest = reply.trimStart();
  let marks = opensWith(rest) ?? MARKS.find((each) => lacksOpeningMark(reply, each));
  let aroundAnswer: RegExp | undefined;
  while (marks) {
    const block = opensWith(rest) ? rest.replace(marks.opening, '') : rest;
    const closing = marks.closing.exec(block);
    thoughts.push(block.slice(0, closing?.index).trim());
    // A block that never closes means that the answer had not begun.
    rest = closing ? block.slice(closing.index + closing[0].length).trimStart() : '';
    aroundAnswer = marks.aroundAnswer;
    marks = opensWith(rest);
  }
  const text = aroundAnswer ? rest.trim().replace(aroundAnswer, '') : rest;
  return { text: text.trim(), thinking: thoughts.filter(Boolean).join('\n\n') };
}

function opensWith(text: string): Marks | undefined {
  return MARKS.find(({ opening }) => text.slice(0, 64).search(opening) === 0);
}

/** Some chat templates put the opening mark in the prompt, so the reply has only the closing one. */
function lacksOpeningMark(reply: string, marks: Marks): boolean {
  const closing = marks.closing.exec(reply);
  if (!closing || parseJson(reply) !== undefined) return false;
  const before = reply.slice(0, closing.index);
  const after = reply.slice(closing.index + closing[0].length);
  // Other models end a whole answer with `<|end|>`.
  if (marks.opening.test(before) || (marks.aroundAnswer && after.trim().search(marks.aroundAnswer) !== 0)) return false;

  const isOdd = (text: string, mark: string): boolean => text.split(mark).length % 2 === 0;
  const line = before.slice(before.lastIndexOf('\n') + 1);
  const quoted =
    (isOdd(before, '```') && isOdd(after, '```')) || isOdd(line, '`') || isOdd(line.replaceAll('\\"', ''), '"');
  const midSentence = /\S $/.test(line.slice(-2)) && /^(?: [a-z]|[.,;:)]|$)/.test(after);
  return !quoted && !midSentence && !(line.endsWith("'") && after.startsWith("'"));
}
