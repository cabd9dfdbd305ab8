import path from 'node:path';
import { isInside, relativePosix } from '../../../common/paths.js';
import { clip } from '../../../common/text.js';
import { withKnownSecrets, type Redact } from '../../../policy/redact.js';
import type { RawFinding } from '../answer.js';
import type { CheckedFinding, Excerpt } from '../types.js';
import { locateQuote, type FileVersions, type Match } from './locate-quote.js';
import { distance } from './source-text.js';

export interface CitedFile {
  /** The file's name after the change. */
  file: string;
  /** Absent for a file whose text is not read: one of secrets, a filtered, binary or huge one, or a submodule. */
  versions?: FileVersions;
  /** `versions` is redacted. This is the file as it is, where that differs. */
  raw?: { versions: FileVersions; secrets: string[] };
}

/** The code that was reviewed. All names are relative to `cwd`, with forward slashes. */
export interface ReviewedCode {
  cwd: string;
  /** What stands for `cwd` in the copy that reviewers read, if they read one. */
  cwdInCopy?: string;
  /** `cwd` within its repository: empty, or ending in a slash. */
  prefix: string;
  changed: readonly string[];
  redact: Redact;
  /** Those of the files that exist on either side of the change. */
  read(files: string[]): Promise<Map<string, CitedFile>>;
}

export type ReportedFinding = RawFinding & { member: string };

export interface CheckedCitations {
  /** The findings' excerpts are redacted, and the reviewers' own words are not. */
  findings: CheckedFinding[];
  /** Also knows the secrets in the cited files. */
  redact: Redact;
  /** A quote held part of a secret, and gave way to the redacted lines. */
  replacedQuote: boolean;
}

const CONTEXT_LINES = 2;
const MAX_CITED_LINES = 20;
const MAX_LINE_CHARS = 300;
const MAX_PATH_CHARS = 1000;

/** Checks that each finding's quote is in its file, at its line. This says nothing of whether the finding is right. */
export async function checkCitations(
  reportedFindings: ReportedFinding[],
  reviewed: ReviewedCode,
): Promise<CheckedCitations> {
  const names = reportedFindings.map(({ file }) => possibleNames(file, reviewed));
  const files = await reviewed.read([...new Set(names.flat())]);
  const secrets = [...files.values()].flatMap(({ raw }) => raw?.secrets ?? []);
  const redact = withKnownSecrets(reviewed.redact, secrets);
  const findings = reportedFindings.map((reported, index): CheckedFinding => {
    const checked = (names[index] ?? [])
      .flatMap((name) => files.get(name) ?? [])
      .map((file) => check(reported, file, redact));
    return (
      checked.find(({ citation }) => citation !== 'not_found') ?? checked[0] ?? { ...reported, citation: 'not_found' }
    );
  });
  const replacedQuote = findings.some(({ quote }, index) => quote !== '' && quote !== reportedFindings[index]?.quote);
  return { findings, redact, replacedQuote };
}

function check(reported: ReportedFinding, { file, versions, raw }: CitedFile, redact: Redact): CheckedFinding {
  const namesFileOnly = reported.line === null && reported.quote.trim() === '';
  // What can't be checked is dropped, so that `verified` never vouches for it and no secret is passed on.
  if (!versions || namesFileOnly) return { ...reported, file, line: null, quote: '', citation: 'verified' };
  // A reviewer quotes the redacted diff, the file as it is, or some of each.
  const inRaw = raw && locateQuote(reported.quote, reported.line, raw.versions);
  const inRedacted =
    locateQuote(reported.quote, reported.line, versions) ??
    locateQuote(redact(reported.quote), reported.line, versions);
  const isAtLine = (match?: Match): boolean =>
    match !== undefined && reported.line !== null && distance(match, reported.line) === 0;
  const found = isAtLine(inRedacted) && !isAtLine(inRaw) ? inRedacted : (inRaw ?? inRedacted);
  const source = found && (found.deleted ? versions.before : versions.after);
  if (!found || !source) return { ...reported, file, citation: 'not_found' };
  const match = { ...found, source };
  const atLine = isAtLine(match);
  return {
    ...reported,
    file,
    // Part of a secret matches no pattern, so a quote that only the raw file holds gives way to the redacted lines.
    ...(!inRedacted && { quote: source.lines.slice(match.first - 1, match.last).join('\n') }),
    ...(atLine
      ? { citation: 'verified' }
      : { citation: 'moved', line: match.first, citedLine: reported.line ?? undefined }),
    ...(match.deleted && { deleted: true }),
    code: excerpt(match, atLine ? reported.line : null, redact),
  };
}

function excerpt({ source, first, last }: Match, line: number | null, redact: Redact): Excerpt {
  const from = Math.max(first, (line ?? first) - MAX_CITED_LINES / 2);
  const to = Math.min(last, from + MAX_CITED_LINES - 1);
  const firstLine = Math.max(1, from - CONTEXT_LINES);
  const lines = source.lines
    .slice(firstLine - 1, to + CONTEXT_LINES)
    .map((text) => clip(redact(text), MAX_LINE_CHARS, '…'));
  return { firstLine, lines, cited: { first: from, last: to } };
}

/** The files inside `cwd` that a reviewer may mean by `cited`, likeliest first. Nothing here touches the disk. */
function possibleNames(cited: string, { cwd, cwdInCopy, prefix, changed }: ReviewedCode): string[] {
  if (cited.length > MAX_PATH_CHARS || cited.includes('\0')) return [];
  const tidy = cited
    .trim()
    .replace(/^`|`$/g, '')
    .replace(/(?::\d+){1,2}(?:-\d+)?$|#L\d+$/, '')
    .replaceAll('\\', '/');
  const folder = cwdInCopy !== undefined && isInside(cwdInCopy, tidy) ? cwdInCopy : cwd;
  const name = path.isAbsolute(tidy) ? relativePosix(folder, tidy) : path.posix.normalize(tidy);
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
