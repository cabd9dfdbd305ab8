import { clip } from '../../../common/text.js';
import type { Redact } from '../../../policy/redact.js';
import { checkCitations, type ReviewedCode } from '../citations/check.js';
import { locateQuote } from '../citations/locate-quote.js';
import { SourceText, withoutSpace } from '../citations/source-text.js';
import type { Finding, Verdict } from '../types.js';
import { withoutComments } from './comments.js';

/** Less than this, such as `}` or `else`, is in every file and shows nothing. */
const MIN_CODE_CHARS = 5;
const QUOTE_CHARS = 1000;

export type CheckedGround = Pick<Verdict, 'ground' | 'groundless'> & { redact?: Redact };

/**
 * Whether what an examiner quoted against `finding` is code of the reviewed version, and other code than the finding's
 * own. This shows that the ground exists, not that it bears.
 */
export async function checkGround(
  code: ReviewedCode,
  finding: Pick<Finding, 'file' | 'line' | 'quote'>,
  cited: { file: string; quote: string },
): Promise<CheckedGround> {
  if (cited.quote.trim() === '') return { groundless: 'it quoted no code' };
  const reported = { file: cited.file || finding.file, quote: cited.quote, line: null };
  const { findings, redact } = await checkCitations(
    [{ ...reported, member: '', title: '', detail: '', severity: 'low' }],
    code,
  );
  const [found] = findings;
  const file = found && found.citation !== 'not_found' ? (await code.read([found.file])).get(found.file) : undefined;
  const source = file?.versions?.after;
  const match =
    found && source && locateQuote(found.quote, found.file === finding.file ? finding.line : null, { after: source });
  if (!found || !match) return { groundless: 'its quote is not in the reviewed code', redact };

  const bare = new SourceText(withoutComments(found.file, source.lines));
  // A quote may hold a comment beside its code, or lie wholly inside one and show no sign of it.
  const quoted = withoutComments(found.file, found.quote.split('\n')).join('\n');
  const inCode = locateQuote(quoted, match.first, { after: bare });
  if (!inCode) return { groundless: 'it quoted only a comment', redact };

  const own =
    found.file === finding.file ? withoutSpace(withoutComments(found.file, finding.quote.split('\n')).join('')) : '';
  const ground = withoutSpace(quoted);
  const lines = bare.lines
    .slice(inCode.first - 1, inCode.last)
    .map(withoutSpace)
    .join('');
  // Both are measured, since a quote may be part of its lines, or carry line numbers that they lack.
  const addsCode = [ground, lines].every(
    (text) => !own.includes(text) && text.replace(own, '').length >= MIN_CODE_CHARS,
  );
  if (!addsCode)
    return {
      groundless:
        own && (own.includes(ground) || lines.includes(own))
          ? "it quoted only the finding's own code"
          : 'its quote is too short to show anything',
      redact,
    };
  return { ground: { file: found.file, line: inCode.first, quote: clip(found.quote, QUOTE_CHARS) }, redact };
}
