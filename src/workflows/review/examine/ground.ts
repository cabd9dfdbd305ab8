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
 * own. This shows that the ground exists, not that it rules the failure out.
 */
export async function checkGround(
  code: ReviewedCode,
  finding: Pick<Finding, 'file' | 'line' | 'quote' | 'codeChanged'>,
  cited: { file: string; quote: string },
  { mayBeMended = false } = {},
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

  // Once a finding's code has changed, what stands in its place is the fix, however little it differs.
  const isInOwnFile = found.file === finding.file && !finding.codeChanged;
  const ownCode = isInOwnFile ? withoutComments(found.file, finding.quote.split('\n')).join('\n') : '';
  const [own, ground] = [withoutSpace(ownCode), withoutSpace(quoted)];
  const lines = withoutSpace(bare.lines.slice(inCode.first - 1, inCode.last).join(''));
  // Both are measured, since a quote may be part of its lines, or carry line numbers that they lack.
  const addsCode = [ground, lines].every(
    (text) => !own.includes(text) && text.replace(own, '').length >= MIN_CODE_CHARS,
  );
  const isOnOwnLine = own !== '' && inCode.first === inCode.last && lines.includes(own);
  const addsCondition = countConditions(quoted) > countConditions(ownCode);
  if (addsCode && (!isOnOwnLine || addsCondition || mayBeMended))
    return { ground: { file: found.file, line: inCode.first, quote: clip(found.quote, QUOTE_CHARS) }, redact };
  const isOwn = own !== '' && (own.includes(ground) || lines.includes(own));
  return {
    groundless: isOwn ? "it quoted only the finding's own code" : 'its quote is too short to show anything',
    redact,
  };
}

/** The rest of a finding's own line can rule it out only by being a guard. */
function countConditions(code: string): number {
  return code.match(/\b(?:if|unless|and|or|try|assert)\b|\?|&&|\|\|/g)?.length ?? 0;
}
