import { clip, oneLine } from '../common/text.js';
import type { JournalEvent } from '../records/journal.js';
import type { Step } from './page.js';

const MAX_TEXT_CHARS = 200;
const MAX_DETAIL_CHARS = 4000;

/** What an agent did, from its run's events. `offsetMs` places a later run of the same agent after the first. */
export function stepsOf(events: readonly JournalEvent[], offsetMs = 0): Step[] {
  const verdict = events.findLast((event) => event.type === 'verdict');
  const answer = verdict?.ok ? verdict.answer : '';
  // The answer has its own place on the page.
  const answerEvent = events.findLast((event) => event.type === 'text' && answer.includes(event.text.trim()));
  return events.flatMap((event) => {
    const isReplaced = event.type === 'verdict' && event !== verdict;
    const [kind, text = '', output] = (event !== answerEvent && !isReplaced && describeEvent(event)) || [];
    if (!kind) return [];
    const detail = [text.length > MAX_TEXT_CHARS && text, output].filter(Boolean).join('\n\n');
    return {
      atMs: event.atMs + offsetMs,
      kind,
      text: oneLine(text, MAX_TEXT_CHARS),
      detail: clip(detail, MAX_DETAIL_CHARS),
    };
  });
}

export function describeEvent(event: JournalEvent): [kind: Step['kind'], text: string, output?: string] | undefined {
  const words = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join(' ');
  switch (event.type) {
    case 'text':
      return ['said', event.text];
    case 'command':
      return ['ran', words(event.command, !!event.exitCode && `(exit ${event.exitCode})`), event.outputPreview];
    case 'tool':
      return ['used', words(event.tool, event.target, /^(?:error|failed)$/.test(event.status ?? '') && '(failed)')];
    case 'file_change':
      return ['changed', event.path];
    case 'retry':
      return ['retried', event.message];
    case 'denied':
      return ['denied', event.message];
    case 'warning':
      return ['warned', event.message];
    case 'verdict':
      return event.ok ? ['answered', ''] : ['failed', event.message];
    default:
      return undefined;
  }
}
