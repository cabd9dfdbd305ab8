import { createHash } from 'node:crypto';
import { clip, oneLine } from '../../../common/text.js';
import { NAME, VERSION } from '../../../package.js';
import { CITATION_NOTE } from '../terms.js';
import type { Finding, FindingWithCode, Severity } from '../types.js';
import { rangeWith } from './hunks.js';
import type { Layout } from './layout.js';
import { findingFacts, type Source } from './source.js';

const SCHEMA = 'https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json';
const LEVELS: Record<Severity, string> = { critical: 'error', high: 'error', medium: 'warning', low: 'note' };
const MAX_TEXT_CHARS = 4000;

/** The only rule. GitHub knows an alert by rule and fingerprint, so a rule for each severity would reopen a regraded one. */
const RULE = {
  id: 'review-finding',
  name: 'ReviewFinding',
  shortDescription: { text: 'A reviewing agent found a problem.' },
  fullDescription: { text: 'A coding agent reviewed the change and reported a problem in it.' },
  help: {
    text: `The message gives the finding's standing. Proven means that a test failed without a fix and passed with it. Confirmed and uncertain are the judgement of an examining agent. ${CITATION_NOTE}`,
  },
};

interface Located {
  finding: Finding;
  path: string;
  line: number;
  /** The line's text, where the finding is about a line of the reviewed version. */
  text: string;
  /** The code by which the finding is known again. */
  code: string;
}

/** A review as SARIF 2.1.0, within the rules of GitHub's code scanning. */
export function reviewSarif(source: Source): object {
  const { runId, error, warnings, change, layout, standing, refuted, dismissed, fixed } = source;
  const located = standing.map((finding) => locate(finding, layout));
  const fingerprints = fingerprint(located);
  const notification = (level: string, text: string): object => ({ level, message: message(text) });
  const brief = ({ id, file, line, severity, title, reason }: Finding): object => ({
    id,
    path: layout.prefix + file,
    line,
    severity,
    title,
    reason,
  });
  const run = {
    tool: { driver: { name: NAME, version: VERSION, rules: [RULE] } },
    invocations: [
      {
        executionSuccessful: !error,
        toolExecutionNotifications: [
          ...(error ? [notification('error', `${error.code}: ${error.message}`)] : []),
          ...warnings.map((warning) => notification('warning', warning)),
        ],
      },
    ],
    columnKind: 'utf16CodeUnits',
    results: located.map((each) => result(each, fingerprints.get(each))),
    // GitHub raises even a suppressed result as an alert, so what does not stand is no result.
    properties: {
      runId,
      change: change?.description,
      refuted: refuted.map(brief),
      dismissed: dismissed.map(brief),
      fixed: fixed.map(brief),
    },
  };
  return { $schema: SCHEMA, version: '2.1.0', runs: [run] };
}

function result({ finding, path, line, text }: Located, primaryLocationLineHash?: string): object {
  const { id, severity, standing, progress, citation, deleted, foundBy, examinedBy, proof } = finding;
  // Through a Buffer, since half of a surrogate pair cannot be encoded.
  const uri = Buffer.from(path).toString().split('/').map(encodeURIComponent).join('/');
  // One line, since a pull request shows an alert only if all its lines are changed ones.
  const region = { startLine: line, startColumn: 1, endLine: line, endColumn: text.length + 1 };
  return {
    ruleId: RULE.id,
    ruleIndex: 0,
    level: LEVELS[severity],
    message: message(describe(finding)),
    locations: [{ physicalLocation: { artifactLocation: { uri }, region } }],
    partialFingerprints: { primaryLocationLineHash },
    properties: { id, severity, standing, progress, citation, deleted, foundBy, examinedBy, proof },
  };
}

/** GitHub needs a line for every result. A finding without one that the hub checked goes to the top of its file. */
function locate(finding: FindingWithCode, { prefix, files }: Layout): Located {
  const { file, line, quote, citation, deleted, code: excerpt } = finding;
  const top = { finding, path: prefix + file, line: 1, text: '', code: '' };
  if (citation === 'not_found') {
    // The name is then the reviewer's own, and may lead out of the repository.
    const staysInside = !/^[a-z]:|\\/i.test(file) && file.split('/').every((part) => !['', '.', '..'].includes(part));
    return staysInside ? top : { ...top, path: files[0]?.path ?? (prefix || '.') };
  }
  if (line === null) return top;
  // Reviewers quote different parts of a line, so the quote serves only where no excerpt was stored.
  const code = (excerpt?.lines[line - excerpt.firstLine] ?? quote.split('\n')[0] ?? '').trimEnd();
  if (!deleted) return { ...top, line, text: code, code };
  const removed = rangeWith(line, files.find(({ path }) => path === top.path)?.removed);
  return { ...top, line: removed?.at ?? 1, code };
}

/** A digest of the file's name and the line's code, and a count that tells apart the findings which share those. */
function fingerprint(located: Located[]): Map<Located, string> {
  const counts = new Map<string, number>();
  return new Map(
    [...located]
      .sort((one, other) => one.line - other.line)
      .map((each) => {
        const identity = `${each.path}\0${each.code.replace(/\s+/g, '')}`;
        const digest = createHash('sha256').update(identity).digest('hex').slice(0, 16);
        const count = (counts.get(digest) ?? 0) + 1;
        counts.set(digest, count);
        return [each, `${digest}:${count}`];
      }),
  );
}

/** The title is a sentence of its own, since the first one may be all that a viewer shows. */
function describe(finding: Finding): string {
  const { id, severity, title, detail, file, line, quote, citation, deleted, reason, proof } = finding;
  const cited = `${deleted ? 'The change deletes' : 'The reviewer cited'} ${file}${line === null ? '' : `:${line}`}`;
  return [
    oneLine(title, 300).replace(/(?<![.!?])$/, '.'),
    detail,
    `Finding ${id}: ${[severity, ...findingFacts(finding)].join('; ')}.`,
    (citation === 'not_found' || deleted) && `${cited}\n${quote}`,
    reason && `Examiner: ${reason}`,
    proof && `Proof: this command fails without the fix and passes with it: ${proof.command}`,
    proof && `The test:\n${proof.test}`,
    proof && `The test and the fix are the patch of run ${proof.runId}.`,
  ]
    .flatMap((paragraph) => (paragraph ? clip(paragraph.trim(), MAX_TEXT_CHARS) : []))
    .join('\n\n');
}

/** In a SARIF message, braces mark a placeholder (section 3.11.5) and brackets a link (3.11.6). */
function message(text: string): { text: string } {
  const escapeBracket = (match: string, slashes: string, bracket?: string): string =>
    bracket ? `${slashes}${slashes}\\${bracket}` : match;
  return { text: text.replace(/[{}]/g, '$&$&').replace(/(\\*)([[\]])?/g, escapeBracket) };
}
