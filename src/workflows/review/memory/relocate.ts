import { checkCitations, type ReviewedCode } from '../citations/check.js';
import { withoutSpace } from '../citations/source-text.js';
import type { CheckedFinding, Finding, FindingWithCode } from '../types.js';

/** A shorter quote in another file is likely to be other code. */
const MIN_MOVED_QUOTE_CHARS = 20;
const MAX_SEARCHED_FILES = 50;

export interface Relocated {
  /** At its present place if its code is there, and otherwise as it was. */
  finding: FindingWithCode;
  isCodeGone: boolean;
  isFileGone: boolean;
}

/** Looks for an earlier finding's code in the version that is reviewed now, by its quote and not by its line. */
export async function relocateFindings(earlier: Finding[], code: ReviewedCode): Promise<Relocated[]> {
  const check = async (findings: Finding[]): Promise<CheckedFinding[]> =>
    (
      await checkCitations(
        findings.map(({ file, line, quote, title, severity }) => ({
          file,
          line,
          quote,
          title,
          severity,
          detail: '',
          member: '',
        })),
        code,
      )
    ).findings;
  const inOwnFile = await check(earlier);
  const files = await code.read([...new Set(earlier.map(({ file }) => file))]);
  const relocated: Relocated[] = [];
  for (const [index, finding] of earlier.entries()) {
    const isThere = (found?: CheckedFinding): boolean =>
      found !== undefined && found.citation !== 'not_found' && found.deleted === finding.deleted;
    const own = inOwnFile[index];
    const mayHaveMoved = !finding.deleted && withoutSpace(finding.quote).length >= MIN_MOVED_QUOTE_CHARS;
    const elsewhere = (): Finding[] => code.changed.slice(0, MAX_SEARCHED_FILES).map((file) => ({ ...finding, file }));
    const found = isThere(own) ? own : mayHaveMoved ? (await check(elsewhere())).find(isThere) : undefined;
    if (found) {
      const { file, line, code: excerpt } = found;
      const place = {
        file,
        line,
        code: excerpt,
        citation: 'verified' as const,
        citedLine: undefined,
        codeChanged: undefined,
      };
      relocated.push({ finding: { ...finding, ...place }, isCodeGone: false, isFileGone: false });
      continue;
    }
    const file = files.get(finding.file);
    // Code that was never found cannot be seen to go. A finding about deleted code is answered only when that is back.
    const wasFound = finding.citation !== 'not_found' || finding.codeChanged === true;
    const isCodeGone = wasFound && (!finding.deleted || own?.citation !== 'not_found');
    const isFileGone =
      isCodeGone && !finding.deleted && (!file || (file.versions !== undefined && !file.versions.after));
    relocated.push({ finding, isCodeGone, isFileGone });
  }
  return relocated;
}
