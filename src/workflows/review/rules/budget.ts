import { posix } from 'node:path';
import { parentsOf } from '../../../git/paths.js';
import type { Redact } from '../../../policy/redact.js';
import { listSome } from '../../../workspaces/list-some.js';
import { quoteName } from '../change/file-diffs.js';
import { redactLines } from '../redact-lines.js';
import { REVIEW_FILE, type FoundRules, type RuleFile } from './find.js';

/** The most rules that reviewers are given: about 8,000 tokens. */
const RULES_BUDGET_CHARS = 32_000;
/** A smaller part of a file is not worth giving. */
const MIN_PART_CHARS = 1000;

/** A file of rules as reviewers get it. Paths are relative to the reviewed directory. */
export interface Rule {
  file: string;
  covers: string[];
  /** Another file covers a folder around one of its own. */
  moreSpecific?: true;
  cutShort?: true;
  /** Redacted. */
  text: string;
}

export interface BudgetedRules {
  /** From the general to the specific. */
  rules: Rule[];
  /** What was taken out of `rules`. */
  secrets: string[];
  warnings: string[];
}

/** Fills the budget with the rules for reviews first, and among equals with the smaller files first. */
export function budgetRules({ files, withheld }: FoundRules, prefix: string, redact: Redact): BudgetedRules {
  const shown = (path: string): string => posix.relative(`/${prefix}`, `/${path}`) || '.';
  const tier = ({ path }: RuleFile): number => (posix.basename(path) === REVIEW_FILE ? 0 : 1);
  const ranked = files.toSorted((a, b) => tier(a) - tier(b) || (a.text?.length ?? 0) - (b.text?.length ?? 0));

  const given: (RuleFile & Pick<Rule, 'text' | 'cutShort'>)[] = [];
  const [secrets, cut, leftOut]: [string[], string[], string[]] = [[], [], []];
  let room = RULES_BUDGET_CHARS;
  for (const file of ranked) {
    if (file.text === undefined) continue;
    const nameChars = file.path.length + file.folders.join().length;
    const share = room - nameChars;
    if (file.text.length > share && share < MIN_PART_CHARS) {
      leftOut.push(file.path);
      continue;
    }
    const redacted = redactLines(redact, file.text);
    const whole = redacted.lines.join('\n');
    const fits = whole.length <= share;
    const text = fits ? whole : whole.slice(0, whole.lastIndexOf('\n', share) + 1 || share);
    given.push({ ...file, text, ...(!fits && { cutShort: true }) });
    secrets.push(...redacted.secrets);
    if (!fits) cut.push(file.path);
    room = share - text.length;
  }

  const covered = new Set(given.flatMap(({ folders }) => folders));
  const liesInCovered = (folder: string): boolean =>
    folder !== '' && ['', ...parentsOf(folder)].some((around) => covered.has(around));
  const depthOf = ({ folders: [folder] }: RuleFile): number => (folder ? folder.split('/').length : 0);
  const rules = given
    .sort((a, b) => depthOf(a) - depthOf(b))
    .map(({ path, folders, cutShort, text }): Rule => {
      const moreSpecific = folders.every(liesInCovered) || undefined;
      return { file: shown(path), covers: folders.map(shown), moreSpecific, cutShort, text };
    });
  const warn = (paths: string[], words: string): string[] =>
    paths.length > 0 ? [`${words}: ${listSome(paths.map((path) => quoteName(shown(path))))}.`] : [];
  const limit = `The project's rules exceed ${RULES_BUDGET_CHARS} characters, so reviewers got`;
  const unread = files.filter(({ text }) => text === undefined).map(({ path }) => path);
  const warnings = [
    ...warn(cut, `${limit} only the start of`),
    ...warn(leftOut, `${limit} nothing of`),
    ...warn(unread, 'Reviewers did not get these rules, which are too large or are not in this clone'),
    ...warn(withheld, 'Reviewers did not get these rules, which one of them may not read or which may hold secrets'),
  ];
  return { rules, secrets, warnings };
}
