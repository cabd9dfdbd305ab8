import path from 'node:path';
import { relativePosix } from '../../common/paths.js';
import { clip } from '../../common/text.js';
import type { RawFinding } from '../answer.js';
import type { CheckedFinding, Excerpt } from '../types.js';
import { locateQuote, type FileVersions, type Match } from './locate-quote.js';
import { distance } from './source-text.js';

export interface CitedFile {
  /** Its name after the change. */
  file: string;
  /** Absent for a file whose text is not read: one of secrets, a binary or huge one, or a submodule. */
  versions?: FileVersions;
}

/** The code that was reviewed. All names are relative to `cwd`, with forward slashes. */
export interface ReviewedCode {
  cwd: string;
  /** `cwd` within its repository: empty, or ending in a slash. */
  prefix: string;
  changed: readonly string[];
  /** Those of the files that exist on either side of the change. */
  read(files: string[]): Promise<Map<string, CitedFile>>;
}

export type Claim = RawFinding & { member: string };

const CONTEXT_LINES = 2;
const MAX_CITED_LINES = 20;
const MAX_LINE_CHARS = 300;
const MAX_PATH_CHARS = 1000;

/** Checks that each finding's quote is in its file, at its line. This says nothing of whether the finding is right. */
export async function checkCitations(claims: Claim[], reviewed: ReviewedCode): Promise<CheckedFinding[]> {
  const names = claims.map(({ file }) => possibleNames(file, reviewed));
  const files = await reviewed.read([...new Set(names.flat())]);
  return claims.map((claim, index) => {
    const checked = (names[index] ?? []).flatMap((name) => files.get(name) ?? []).map((file) => check(claim, file));
    return (
      checked.find(({ citation }) => citation !== 'not_found') ?? checked[0] ?? { ...claim, citation: 'not_found' }
    );
  });
}

function check(claim: Claim, { file, versions }: CitedFile): CheckedFinding {
  const namesFileOnly = claim.line === null && claim.quote.trim() === '';
  // What can't be checked is dropped, so that `verified` never vouches for it and no secret is passed on.
  if (!versions || namesFileOnly) return { ...claim, file, line: null, quote: '', citation: 'verified' };
  const match = locateQuote(claim.quote, claim.line, versions);
  if (!match) return { ...claim, file, citation: 'not_found' };
  const atLine = claim.line !== null && distance(match, claim.line) === 0;
  return {
    ...claim,
    file,
    ...(atLine
      ? { citation: 'verified' }
      : { citation: 'moved', line: match.first, citedLine: claim.line ?? undefined }),
    ...(match.deleted && { deleted: true }),
    code: excerpt(match, atLine ? claim.line : null),
  };
}

function excerpt({ source, first, last }: Match, line: number | null): Excerpt {
  const from = Math.max(first, (line ?? first) - MAX_CITED_LINES / 2);
  const to = Math.min(last, from + MAX_CITED_LINES - 1);
  const firstLine = Math.max(1, from - CONTEXT_LINES);
  const lines = source.lines.slice(firstLine - 1, to + CONTEXT_LINES).map((text) => clip(text, MAX_LINE_CHARS, '…'));
  return { firstLine, lines, cited: { first: from, last: to } };
}

/** The files inside `cwd` that a reviewer may mean by `cited`, likeliest first. Nothing here touches the disk. */
function possibleNames(cited: string, { cwd, prefix, changed }: ReviewedCode): string[] {
  if (cited.length > MAX_PATH_CHARS || cited.includes('\0')) return [];
  const tidy = cited
    .trim()
    .replace(/^`|`$/g, '')
    .replace(/(?::\d+){1,2}(?:-\d+)?$|#L\d+$/, '')
    .replaceAll('\\', '/');
  const name = path.isAbsolute(tidy) ? relativePosix(cwd, tidy) : path.posix.normalize(tidy);
  const endings = changed.filter((file) => file.endsWith(`/${name}`));
  const names = [
    cited,
    name,
    name.startsWith(prefix) ? name.slice(prefix.length) : name,
    name.replace(/^[ab]\//, ''),
    ...(endings.length === 1 ? endings : []),
  ];
  const staysInside = (file: string): boolean =>
    !path.isAbsolute(file) && file.split('/').every((part) => !['', '.', '..'].includes(part));
  return [...new Set(names)].filter(staysInside);
}
