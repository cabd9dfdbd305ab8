import { HubError } from '../../../common/errors.js';
import { remedy } from '../../../common/remedy.js';
import { oneLine } from '../../../common/text.js';
import type { Git } from '../../../git/run-git.js';
import type { Scope } from '../types.js';

/** The commits on both sides of a change. */
export interface Ends {
  description: string;
  /** Absent when nothing came before. */
  before?: string;
  /** Absent when the change is not committed. */
  after?: string;
}

const DEFAULT_BASES = ['origin/HEAD', 'main', 'master', 'origin/main', 'origin/master', 'trunk', 'develop'];
const FETCH_HINT = 'In a shallow clone, fetch more history first: `git fetch --unshallow`.';

export async function resolveScope(git: Git, scope: Scope, ref?: string): Promise<Ends> {
  if (scope === 'commit') return commitEnds(git, await requireCommit(git, ref));
  if (scope === 'branch') return branchEnds(git, ref ?? (await defaultBase(git)));
  if (ref !== undefined) {
    const hint = remedy`Use ${'scope'} "branch" to compare with a base, or "commit" to review one commit.`;
    throw new HubError('invalid_argument', `Scope "${scope}" takes no ref.`, hint);
  }
  return { description: `${scope} changes`, before: await findCommit(git, 'HEAD') };
}

async function commitEnds(git: Git, after: string): Promise<Ends> {
  // The object is read, since to other commands the oldest commit of a shallow clone has no parent.
  const before = /^tree \w+\nparent (\w+)/.exec((await git(['cat-file', 'commit', after])).stdout)?.[1];
  if (before && !(await findCommit(git, before))) {
    throw new HubError('git_failed', `The parent of commit ${short(after)} is not in this clone.`, FETCH_HINT);
  }
  return { description: `changes of commit ${short(after)}`, before, after };
}

async function branchEnds(git: Git, base: string): Promise<Ends> {
  const after = await requireCommit(git);
  const { stdout } = await git(['merge-base', await requireCommit(git, base), after], { allowFailure: true });
  const before = stdout.trim();
  if (!before) throw new HubError('invalid_argument', `HEAD and "${base}" have no commit in common.`, FETCH_HINT);
  return { description: `changes from ${base} to HEAD (${short(before)}..${short(after)})`, before, after };
}

async function defaultBase(git: Git): Promise<string> {
  await requireCommit(git);
  for (const base of DEFAULT_BASES) if (await findCommit(git, base)) return base;
  const message = `There is no usual base branch here (${DEFAULT_BASES.join(', ')}).`;
  throw new HubError('invalid_argument', message, remedy`Name the base branch as ${'ref'}.`);
}

async function requireCommit(git: Git, ref?: string): Promise<string> {
  const commit = await findCommit(git, ref ?? 'HEAD');
  if (commit) return commit;
  if (ref === undefined) {
    throw new HubError(
      'nothing_to_review',
      'This repository has no commit yet.',
      remedy`Use ${'scope'} "uncommitted".`,
    );
  }
  const hint = 'Pass one branch, tag or commit id that this clone has.';
  throw new HubError('invalid_argument', `ref "${oneLine(ref, 200)}" does not name a commit.`, hint);
}

/** The only place where a ref reaches git. Every other command gets the commit's id. */
async function findCommit(git: Git, ref: string): Promise<string | undefined> {
  if (/^-|\p{Cc}/u.test(ref)) return undefined;
  const args = ['rev-parse', '--quiet', '--verify', '--end-of-options', `${ref}^{commit}`];
  const { stdout, exitCode } = await git(args, { allowFailure: true });
  return exitCode === 0 ? /^[\da-f]+$/.exec(stdout.trim())?.[0] : undefined;
}

function short(commit: string): string {
  return commit.slice(0, 8);
}
