import { plural } from '../../../common/text.js';
import { LEFT_OUT_REASONS } from '../terms.js';
import type { LeftOut } from '../types.js';
import { quoteName } from './file-diffs.js';

const MAX_NAMED_FILES = 20;
/** The reasons, other than the budget, for which none of a file's change is in the diff. */
const UNSEEN = ['secret', 'filtered', 'denied', 'binary', 'outputs', 'excluded'] as const;

/** Names the files whose change reviewers did not get whole. `garbled` are those that are not UTF-8. */
export function leftOutWarnings(leftOut: LeftOut[], garbled: string[]): string[] {
  const warning = (names: string[], word: (list: string) => string): string[] =>
    names.length > 0 ? [word(listNames(names))] : [];
  const namesFor = (wanted: LeftOut['reason']): string[] =>
    leftOut.flatMap(({ file, reason }) => (reason === wanted ? file : []));
  const [none, start] = [namesFor('over_budget'), namesFor('cut_short')];
  const seen = [
    ...warning(none, (list) => `none of ${list}`),
    ...warning(start, (list) => `only the start of ${list}`),
  ];
  const unfitted = plural(none.length + start.length, 'file');
  return [
    ...(seen.length > 0
      ? [
          `The diff of ${unfitted} did not fit: reviewers saw ${seen.join(', and ')}. Review the rest separately, with paths.`,
        ]
      : []),
    ...UNSEEN.flatMap((reason) =>
      warning(namesFor(reason), (list) => `Reviewers saw none of the change to ${list} (${LEFT_OUT_REASONS[reason]}).`),
    ),
    ...warning(garbled, (list) => `Not UTF-8, so reviewers could not read every character of the change: ${list}.`),
  ];
}

export function notReviewedWarnings({ undecided, unreadable }: Record<'undecided' | 'unreadable', string[]>): string[] {
  const warnings: string[] = [];
  if (undecided.length > 0)
    warnings.push(
      `Only a git filter, which the hub does not run, could tell whether these files changed, so they were not reviewed: ${listNames(undecided)}. \`git status\` tells.`,
    );
  if (unreadable.length > 0) warnings.push(`Not reviewed, because you may not read them: ${listNames(unreadable)}.`);
  return warnings;
}

export function listNames(names: string[]): string {
  const more = names.length > MAX_NAMED_FILES ? ` and ${names.length - MAX_NAMED_FILES} more` : '';
  return names.slice(0, MAX_NAMED_FILES).map(quoteName).join(', ') + more;
}
