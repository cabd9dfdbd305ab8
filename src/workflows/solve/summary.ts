import type { ErrorInfo, Failure } from '../../common/errors.js';
import { clip, tail } from '../../common/text.js';
import type { CheckResult } from '../checks/check-result.js';
import type { Summary } from '../workflow.js';
import type { Candidate, SolveOutcome } from './types.js';

/** With three candidates, this keeps a whole result under 5 KB. */
const BYTES_FOR_EACH = 1150;
const BYTES_FOR_THE_REST = 1000;
const ABRIDGED_NOTE = 'Long outputs and lists are shortened. agent_result with part "answer" has them whole.';

interface Limits {
  /** Of a failed check's output, and of other prose. */
  chars: number;
  items: number;
}

const WHOLE: Limits = { chars: Infinity, items: Infinity };
/** Tried in this order until the result is small enough. */
const LIMITS: Limits[] = [
  WHOLE,
  ...[1600, 800, 500, 300].map((chars) => ({ chars, items: 20 })),
  { chars: 200, items: 8 },
  { chars: 120, items: 4 },
  { chars: 60, items: 2 },
];

type Word = (failure: Failure) => ErrorInfo;

/** A result takes up the host's context, so it says in full what passed, and gives only the ends of what was printed. */
export function summarizeSolve(outcome: SolveOutcome, word: Word): Summary {
  const budget = BYTES_FOR_THE_REST + BYTES_FOR_EACH * Math.max(outcome.candidates.length, 3);
  const fits = (limits: Limits): boolean =>
    Buffer.byteLength(JSON.stringify([fieldsOf(outcome, word, limits), outcome.warnings, outcome.cwd])) <= budget;
  const limits = LIMITS.find(fits) ?? LIMITS.at(-1) ?? WHOLE;
  const wholeFields = fieldsOf(outcome, word, WHOLE);
  if (limits === WHOLE) return { fields: wholeFields };
  return { fields: { ...fieldsOf(outcome, word, limits), truncated: true, note: ABRIDGED_NOTE }, wholeFields };
}

function fieldsOf(
  { recommended, reason, baseline, candidates, usage }: SolveOutcome,
  word: Word,
  limits: Limits,
): object {
  return {
    recommended,
    reason,
    baseline: { ...baseline, checks: baseline.checks.map((check) => checkFields(check, limits)) },
    candidates: candidates.map((candidate) => candidateFields(candidate, word, limits)),
    usage,
  };
}

function candidateFields(candidate: Candidate, word: Word, limits: Limits): object {
  const { failure, warnings, findings, answer, keptTests, durationMs, ...fields } = candidate;
  const few = <Item>(items: Item[]): Item[] => items.slice(0, limits.items);
  const short = (text: string): string => clip(text, Math.max(limits.chars, 200), '…');
  const error = failure && word(failure);
  return {
    ...fields,
    changedFiles: few(fields.changedFiles),
    changedTests: few(fields.changedTests),
    suspectFiles: fields.suspectFiles && few(fields.suspectFiles),
    checks: fields.checks.map((check) => checkFields(check, limits)),
    findings:
      limits === WHOLE
        ? findings
        : findings &&
          few(findings).map(({ severity, title, file, line, citation }) => ({
            severity,
            title: short(title),
            file,
            line,
            citation,
          })),
    answer: answer && short(answer),
    error: error && { ...error, message: short(error.message) },
    warnings: warnings.length > 0 ? few(warnings).map(short) : undefined,
  };
}

function checkFields(check: CheckResult, { chars }: Limits): CheckResult {
  return { ...check, output: check.output && tail(check.output, chars) };
}
