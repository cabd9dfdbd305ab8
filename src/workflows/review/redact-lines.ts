import { REDACTED, type Redact } from '../../policy/redact.js';

export interface RedactedLines {
  raw: string[];
  /** Each at the number that it had. */
  lines: string[];
  /** What was taken out. A reviewer can read the file, and repeat one of these with nothing that marks it as a secret. */
  secrets: string[];
}

export function redactLines(redact: Redact, text: string): RedactedLines {
  const split = (whole: string): string[] => whole.replace(/\r?\n$/, '').split(/\r?\n/);
  const [raw, lines] = [split(text), split(redact(text))];
  return { raw, lines, secrets: raw.flatMap((line, index) => removedFrom(line, lines[index] ?? '')) };
}

function removedFrom(raw: string, redacted: string): string[] {
  if (raw === redacted) return [];
  const [first = '', ...kept] = redacted.split(REDACTED);
  const removed: string[] = [];
  let from = first.length;
  for (const [index, part] of kept.entries()) {
    const to = index === kept.length - 1 ? raw.length - part.length : raw.indexOf(part, from + 1);
    if (to < from) break;
    removed.push(raw.slice(from, to));
    from = to + part.length;
  }
  return removed;
}
