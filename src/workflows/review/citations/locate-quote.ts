import { distance, withoutSpace, type LineRange, type SourceText } from './source-text.js';

/** A file before and after the change. A new file has no `before`, and a deleted one no `after`. */
export interface FileVersions {
  before?: SourceText;
  after?: SourceText;
  /** Its cells' source is plain here, and JSON in the file that a reviewer may have quoted. */
  isNotebook?: boolean;
}

export interface Match extends LineRange {
  source: SourceText;
  deleted: boolean;
}

/** A shorter quote, such as `}`, is no reason to correct a line unless the file has it only once. */
const MIN_DISTINCTIVE_CHARS = 8;

/** Finds the code that a reviewer quoted: at the cited line if it is there, else at the nearest place. */
export function locateQuote(
  quote: string,
  line: number | null,
  { before, after, isNotebook }: FileVersions,
): Match | undefined {
  for (const pieces of [...readings(quote), ...(isNotebook ? readings(withoutJson(quote)) : [])]) {
    const lead = pieces[0] ?? '';
    const search = (source: SourceText | undefined, deleted: boolean): Match[] => {
      const range = source?.find(pieces, line ?? 1);
      return source && range ? [{ ...range, source, deleted }] : [];
    };
    const kept = search(after, false);
    // Code that the change only shifts is in both versions, and belongs to the new one.
    const removed = kept.length === 0 || (before?.count(lead) ?? 0) > (after?.count(lead) ?? 0);
    const matches = [...kept, ...(removed ? search(before, true) : [])];
    const match =
      matches.find((range) => line !== null && distance(range, line) === 0) ??
      matches.find(({ source }) => pieces.join('').length >= MIN_DISTINCTIVE_CHARS || source.count(lead) === 1);
    if (match) return match;
  }
  return undefined;
}

/** What a quote may mean, most literal first. Each reading is the pieces between its ellipses. */
function readings(quote: string): string[][] {
  const lines = quote
    .trim()
    .replace(/^```.*\n|^`{1,3}|`{1,3}$/g, '')
    .split('\n');
  const withoutNumbers = lines.map((line) => line.replace(/^\s*\d+(?:[:|→\t]| +\|?)/, ''));
  const diffSide = (other: string): string[] =>
    lines.filter((line) => !line.startsWith(other)).map((line) => line.replace(/^[+-]/, ''));
  const forms = [[quote], lines, withoutNumbers, diffSide('-'), diffSide('+')];
  const texts = [...new Set(forms.map((form) => withoutSpace(form.join(''))))];
  const elided = texts.map((text) => text.split(/(?:\/\/|#)?(?:\.{3}|…)/));
  return [...texts.map((text) => [text]), ...elided]
    .map((pieces) => pieces.filter(Boolean))
    .filter((pieces) => !/^[.…]*$/.test(pieces.join('')));
}

/** Lines of JSON strings, or parts of such lines, as the text that they stand for. */
function withoutJson(quote: string): string {
  return quote
    .replace(/^\s*(?:\d+[:|→\t]\s*)?"|(?<!\\)",?\s*$/gm, '')
    .replace(/\\(?:u[\da-f]{4}|["\\/nrt])/g, (escape) => String(JSON.parse(`"${escape}"`)));
}
