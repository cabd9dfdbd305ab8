import type { Redact } from '../policy/redact.js';
import { REDACTED } from '../policy/secret-rules.js';

/**
 * The lines of a redacted text, each at the number that it had: a key that spans lines would otherwise shrink to
 * one. `keep` is how many characters of such a line stay, which in a diff is its sign.
 */
export function redactLines(redact: Redact, text: string, keep = 0): string[] {
  const split = (whole: string): string[] => whole.replace(/\r?\n$/, '').split(/\r?\n/);
  const lines = split(text);
  const redacted = split(redact(text));
  if (redacted.length === lines.length) return redacted;
  const safe = new Set(redacted);
  return lines.map((line) => {
    if (safe.has(line)) return line;
    const alone = redact(line);
    return safe.has(alone) ? alone : line.slice(0, keep) + REDACTED;
  });
}
