import { remedy, type Remedy } from '../../../common/remedy.js';
import type { Git } from '../../../git/run-git.js';

const SEARCHED_COMMITS = 1000;
const COMMIT_CHARS = 12;

/**
 * How to follow an earlier review once its change is committed: from the commit whose tree was its base. The scope
 * `commit` would show the reviewers only the last commit. Undefined if HEAD has no such ancestor, or has not moved.
 */
export async function recheckHint(git: Git, earlierBase: string | undefined): Promise<Remedy | undefined> {
  if (earlierBase === undefined) return undefined;
  const list = ['rev-list', `--max-count=${SEARCHED_COMMITS}`, '--format=%T', 'HEAD', '--'];
  const [head, ...ancestors] = (await git(list, { allowFailure: true })).stdout.matchAll(/^commit (\w+)\n(\w+)$/gm);
  const commit = ancestors.find(([, , tree]) => tree === earlierBase)?.[1];
  if (commit === undefined || head?.[2] === earlierBase) return undefined;
  return [
    ...remedy`To recheck the earlier findings, repeat the review with ${'scope'} "all" ${'ref'} `,
    `"${commit.slice(0, COMMIT_CHARS)}" added. That covers the change of the earlier review, and all your work since.`,
  ];
}
