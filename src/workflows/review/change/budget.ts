import { REDACTED, type Redact } from '../../../policy/redact.js';
import { redactLines } from '../redact-lines.js';
import type { LeftOut } from '../types.js';
import { sidesOf, type ChangedFile } from './changed-files.js';
import { budgetTier, GENERATED_TIER } from './file-kinds.js';
import { diffFilesAndCells } from './notebook-diffs.js';
import { maxBytesOf } from './notebook.js';
import { withinReadBudget } from './read-budget.js';
import { leftOutWarnings } from './unseen.js';
import type { Change } from './with-change.js';

/** The most diff that reviewers are given: about 30,000 tokens. */
export const DIFF_BUDGET_CHARS = 120_000;
/** More files than this never fit the budget, so the rest are not even diffed. */
const MAX_DIFFED_FILES = 1500;
/** A smaller part of a file's diff is not worth giving. */
const MIN_PART_CHARS = 2000;
/** Redacted beyond a cut, so that a key which spans the cut is still recognised. */
const REDACTION_MARGIN_CHARS = 25_000;

export interface BudgetedDiff {
  /** Redacted. */
  diff: string;
  /** Withheld files first, then in the order of the budget, and excluded files last. */
  leftOut: LeftOut[];
  /** They name what reviewers do not get whole. */
  warnings: string[];
  /** What was taken out of `diff`. */
  secrets: string[];
}

/** Fills the budget with source first and generated files last; among equals, with the smaller diffs first. */
export async function budgetDiff({ git, files }: Change, redact: Redact): Promise<BudgetedDiff> {
  const sizesOf = (file: ChangedFile): number[] => sidesOf(file).map(({ size }) => size);
  const open = files.filter(({ withheld, isExcluded }) => !withheld && !isExcluded);
  const ranked = rank(open, (file) => Math.abs((file.after?.size ?? 0) - (file.before?.size ?? 0)));
  const diffs = await diffFilesAndCells(git, withinReadBudget(ranked, sizesOf, maxBytesOf).slice(0, MAX_DIFFED_FILES));

  const leftOut = files.flatMap(({ name, withheld }): LeftOut[] =>
    withheld ? [{ file: name, reason: withheld }] : [],
  );
  const given = new Map<ChangedFile, string>();
  const secrets: string[][] = [];
  let room = DIFF_BUDGET_CHARS;
  const take = (file: ChangedFile): LeftOut['reason'] | undefined => {
    const { text: whole, isGarbled, onlyOutputs } = diffs.get(file) ?? {};
    if (whole?.includes('\0')) return 'binary';
    if (onlyOutputs) return 'outputs';
    const mayCut = room >= MIN_PART_CHARS && budgetTier(file.name) !== GENERATED_TIER;
    if (whole === undefined || (whole.length > room && !mayCut)) return 'over_budget';
    const start = whole.slice(0, room + REDACTION_MARGIN_CHARS);
    // The header holds only paths.
    const headerChars = start.indexOf('\n@@') + 1 || start.length;
    const hunks = headerChars < start.length ? redactLines(redact, start.slice(headerChars)) : undefined;
    const text = start.slice(0, headerChars) + (hunks ? `${hunks.lines.join('\n')}\n` : '');
    const fits = text.length <= room && start.length === whole.length;
    const part = fits ? text : text.slice(0, text.lastIndexOf('\n', Math.min(room, text.length - 1) - 1) + 1);
    given.set(file, part);
    if (hunks && part.includes(REDACTED)) secrets.push(hunks.secrets);
    room -= part.length;
    return !fits ? 'cut_short' : isGarbled ? 'not_utf8' : undefined;
  };
  for (const file of rank(ranked, (each) => diffs.get(each)?.text.length ?? Number.MAX_SAFE_INTEGER)) {
    const reason = take(file);
    if (reason) leftOut.push({ file: file.name, reason });
  }
  for (const { name, withheld, isExcluded } of files)
    if (isExcluded && !withheld) leftOut.push({ file: name, reason: 'excluded' });
  const garbled = [...given.keys()].flatMap((file) => (diffs.get(file)?.isGarbled ? file.name : []));
  return {
    diff: rank(
      files.filter((file) => given.has(file)),
      () => 0,
    )
      .map((file) => given.get(file))
      .join(''),
    leftOut,
    warnings: leftOutWarnings(leftOut, garbled),
    secrets: secrets.flat(),
  };
}

function rank(files: readonly ChangedFile[], sizeOf: (file: ChangedFile) => number): ChangedFile[] {
  return files
    .map((file) => ({ file, tier: budgetTier(file.name), size: sizeOf(file) }))
    .sort((a, b) => a.tier - b.tier || a.size - b.size)
    .map(({ file }) => file);
}
