import { cutMiddle } from '../../common/cut.js';
import type { Redact } from '../../policy/redact.js';
import { renderTranscript, type Transcript } from '../transcript/read-transcript.js';
import type { Session } from './session.js';

/** Less than this of a section tells the advisor nothing. */
const MIN_SECTION_CHARS = 100;

/** What the caller says in one consult, redacted. */
export interface Facts {
  question: string;
  state?: string;
  attempt?: string;
  expected_outcome?: string;
  context?: string;
  evidence?: string | string[];
  options?: string | string[];
}

export interface BriefingSources {
  facts: Facts;
  session: Session;
  history: Session['consults'];
  transcript?: Transcript;
}

export interface Briefing {
  text: string;
  /** The sections that were shortened or left out to fit. */
  cut: string[];
  transcriptTurns: number;
}

/** Everything that the advisor is told, within `budget` characters. The question alone may exceed it. */
export function writeBriefing(
  { facts, session, history, transcript }: BriefingSources,
  budget: number,
  redact: Redact,
): Briefing {
  const question = tagged('question', facts.question).trimEnd();
  const briefing: Briefing = { text: '', cut: [], transcriptTurns: 0 };
  const add = (name: string, whole: boolean, text: string): void => {
    if (text) briefing.text += tagged(name, text);
    if (!whole) briefing.cut.push(name);
  };
  const roomFor = (name: string): number => budget - question.length - briefing.text.length - tagged(name, '').length;
  const addText = (name: string, text = ''): void => {
    if (!text.trim()) return;
    const room = roomFor(name);
    if (text.length <= room) add(name, true, text);
    else add(name, false, room < MIN_SECTION_CHARS ? '' : cutMiddle(text, room));
  };

  // In order of priority: each section gets what those before it have left.
  addText('goal', session.goal);
  addText('constraints', bullets(session.constraints));
  addText('options', bullets(facts.options));
  addText('expected_outcome', facts.expected_outcome);
  addText('attempt', facts.attempt);
  addText('state', facts.state);
  addText('evidence', bullets(facts.evidence));
  addText('decisions', bullets(session.decisions));
  addText('open_questions', bullets(session.openQuestions));
  addText('files_touched', bullets(session.filesTouched));
  addText('context', facts.context);
  const earlier = history.map(
    ({ kind, question, advice }) => `${kind}: ${question}\nYou advised: ${JSON.stringify(advice)}`,
  );
  while (earlier.length > 0 && earlier.join('\n\n').length > roomFor('earlier_advice')) earlier.shift();
  add('earlier_advice', earlier.length === history.length, earlier.join('\n\n'));
  // Last, because a long conversation fills whatever room it gets.
  if (transcript) {
    const room = roomFor('transcript');
    const shown =
      room < MIN_SECTION_CHARS ? { text: '', turns: 0, cut: true } : renderTranscript(transcript, redact, room);
    add('transcript', !shown.cut, shown.text);
    briefing.transcriptTurns = shown.turns;
  }

  return { ...briefing, text: briefing.text + question };
}

function tagged(name: string, text: string): string {
  return `<${name}>\n${text}\n</${name}>\n\n`;
}

function bullets(items: string | string[] = []): string {
  const filled = [items].flat().filter((item) => item.trim());
  return filled.map((item) => `- ${item}`).join('\n');
}
