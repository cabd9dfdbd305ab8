import { remedy, type Remedy } from '../../../common/remedy.js';
import type { Git } from '../../../git/run-git.js';
import type { Scope } from '../types.js';

const SEARCHED_COMMITS = 1000;
const COMMIT_CHARS = 12;
const TAKEN_BACK = [
  'Your files are again as they were before the change of the earlier review, so nothing is left of that change to recheck.',
];

/** What to do with an earlier review, when the `change` of the one that follows it is empty. */
export async function recheckHint(
  git: Git,
  { scope, tree }: { scope: Scope; tree: string },
  earlierBase: string | undefined,
): Promise<Remedy | undefined> {
  if (earlierBase === undefined) return undefined;
  if (tree === earlierBase && (scope === 'uncommitted' || scope === 'all')) return TAKEN_BACK;
  return scope === 'uncommitted' ? committedChangeHint(git, earlierBase) : undefined;
}

/**
 * A committed change is followed from the commit whose tree was its base. The scope `commit` would show the reviewers
 * only the last commit. Undefined if HEAD has no such ancestor, or has not moved.
 */
async function committedChangeHint(git: Git, earlierBase: string): Promise<Remedy | undefined> {
  const list = ['rev-list', `--max-count=${SEARCHED_COMMITS}`, '--format=%T', 'HEAD', '--'];
  const [head, ...ancestors] = (await git(list, { allowFailure: true })).stdout.matchAll(/^commit (\w+)\n(\w+)$/gm);
  const commit = ancestors.find(([, , tree]) => tree === earlierBase)?.[1];
  if (commit === undefined || head?.[2] === earlierBase) return undefined;
  return [
    ...remedy`To recheck the earlier findings, repeat the review with ${'scope'} "all" ${'ref'} `,
    `"${commit.slice(0, COMMIT_CHARS)}" added. That covers the change of the earlier review, and all your work since.`,
  ];
}
