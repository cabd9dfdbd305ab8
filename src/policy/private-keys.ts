import { isMadeOfWords, isOrdinaryWord } from './ordinary-text.js';
import { REDACTED } from './redaction-notice.js';

// A private key is its body. Each line of it is replaced where it stands, so that the header, the line breaks and
// whatever wraps the lines (quotes, diff signs, line numbers) stay, and so does code that only names a header.

const HEADER_OR_FOOTER = '-----(BEGIN|END) [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----';
/** How the bodies of PKCS #1, PKCS #8, EC, Ed25519 and OpenSSH private keys begin. No public key begins so. */
const BODY_START = String.raw`MII[A-Za-z\d+/]{2}[AQgw]IBA(?:AK|DAN)|M(?:HcCAQEE|IGkAgEBB|IGHAgEAMB|C4CAQAwBQYDK2V)|b3BlbnNzaC1rZXktdjE`;
const KEY_MARK = new RegExp(`${HEADER_OR_FOOTER}|(?:${BODY_START})(?=[A-Za-z\\d+/]{16})`, 'g');

/** The dashes of the next header or footer, an escape, or a run of base64 in which JSON may have escaped `/+=`. */
const PIECE =
  /-----|%0[AD]|\\+(?:u[\da-fA-F]{4}|[a-z])?|([A-Za-z\d][A-Za-z\d+/=]*(?:\\{1,4}(?:\/|u00(?:2[bBfF]|3[dD]))[A-Za-z\d+/=]*){0,200})/g;
const ARMOR_FIELD = /\b(?:Proc-Type|DEK-Info|Version|Comment|Charset):[^\n\\]*/g;
const LINE_END = /^(?:[ \t]*(?:$|[\r\n\\<&%]|-----)|["'`](?!\s?:))/;
const FOOTER_NEXT = /^(?: =\S{4})?(?:[^A-Za-z]|\\[nr]|%0A)*-----END/;

const FULL_LINE_LENGTHS = [64, 70, 76];
/** How far the next line of a body is looked for: after a header, and after a body that has none. */
const REACH_WITH_HEADER = 20_000;
const NEAR = 200;

export function redactPrivateKeys(text: string): string {
  const parts: string[] = [];
  let copied = 0;
  let searched = 0;
  const starts = new RegExp(KEY_MARK);
  for (let start = starts.exec(text); start; start = starts.exec(text)) {
    const edge = start[1];
    let bodyStart = edge === 'BEGIN' ? starts.lastIndex : start.index;
    if (edge === 'END') bodyStart = startOfCutBody(text, searched, start.index);
    const { lines, end } = findBody(text, bodyStart, edge !== undefined);
    for (const [from, to] of lines) {
      parts.push(text.slice(copied, from), REDACTED);
      copied = to;
    }
    searched = starts.lastIndex = Math.max(starts.lastIndex, end);
  }
  return parts.join('') + text.slice(copied);
}

/** A hunk of a diff, or the end of a file, can show the last lines of a key and its footer without the header. */
function startOfCutBody(text: string, searched: number, footer: number): number {
  const above =
    text
      .slice(Math.max(searched, footer - REACH_WITH_HEADER), footer)
      .split('-----')
      .at(-1) ?? '';
  const first = [...above.matchAll(PIECE)].find(([, run = '']) => isRandom(run, 60));
  return first ? footer - above.length + first.index : footer;
}

/** Where each line of the body lies, and where the search for them ended. */
function findBody(text: string, from: number, hasHeader: boolean): { lines: [number, number][]; end: number } {
  const lines: [number, number][] = [];
  const pieces = new RegExp(PIECE);
  let lastEnd = from;
  let lastGap: string | undefined;
  pieces.lastIndex = from;
  for (let piece = pieces.exec(text); piece; piece = pieces.exec(text)) {
    const distance = piece.index - lastEnd;
    if (piece[0] === '-----' || distance > (hasHeader ? REACH_WITH_HEADER : NEAR)) return { lines, end: piece.index };
    const run = piece[1];
    if (run === undefined || /^[\d+e]+$/.test(run)) continue;

    const gap = distance <= NEAR ? lettersIn(text.slice(lastEnd, piece.index)) : undefined;
    const isNextLine = gap !== undefined && (gap === '' || gap === lastGap);
    const following = text.slice(pieces.lastIndex, pieces.lastIndex + NEAR);
    const standsAlone = gap !== undefined && (!run.includes('/') || LINE_END.test(following));
    const isBody =
      (isNextLine ? isFullLine(run) : isRandom(run, standsAlone ? 24 : 40)) ||
      (lines.length > 0 && gap !== undefined && isShortLine(run, following, isNextLine));
    if (!isBody) continue;
    lines.push([piece.index, pieces.lastIndex]);
    [lastEnd, lastGap] = [pieces.lastIndex, gap];
  }
  return { lines, end: text.length };
}

/** What stands between two lines of a body, apart from punctuation, numbers and escapes: `append`, or a file's name. */
function lettersIn(gap: string): string {
  return gap.replace(ARMOR_FIELD, '').replace(/\\+(?:u[\da-fA-F]{4}|[a-z])|%0[AD]|[^A-Za-z]/g, '');
}

function isFullLine(run: string): boolean {
  const hasDigitAndCapital = /\d/.test(run) && /[A-Z]/.test(run);
  return (
    FULL_LINE_LENGTHS.includes(run.length) ||
    (run.length >= 24 && hasDigitAndCapital) ||
    (run.length >= 16 && !isMadeOfWords(run))
  );
}

/** The rest of a body, or a checksum. So few characters can look like words by chance. */
function isShortLine(run: string, following: string, isNextLine: boolean): boolean {
  if (run === 'REDACTED') return false;
  if (isNextLine && FOOTER_NEXT.test(following)) return true;
  if (!LINE_END.test(following) || run.length < (isNextLine ? 3 : 6)) return false;
  return run.endsWith('=') || !isMadeOfWords(run) || (following.includes('-----END') && !isOrdinaryWord(run));
}

function isRandom(run: string, minLength: number): boolean {
  return run.length >= minLength && /[A-Z]/.test(run) && !/^[\dA-F]+$/.test(run) && !isMadeOfWords(run);
}
