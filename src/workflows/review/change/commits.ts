import { HubError } from '../../../common/errors.js';
import { remedy } from '../../../common/remedy.js';
import { oneLine } from '../../../common/text.js';
import type { Git } from '../../../git/run-git.js';

export async function requireCommit(git: Git, ref?: string): Promise<string> {
  const commit = await findCommit(git, ref ?? 'HEAD');
  if (commit) return commit;
  if (ref === undefined) {
    throw new HubError(
      'nothing_to_review',
      'This repository has no commit yet.',
      remedy`Use ${'scope'} "uncommitted".`,
    );
  }
  const hint = ref.includes('..')
    ? remedy`For two commits, use ${'scope'} "range".`
    : 'Pass one branch, tag or commit id that this clone has. Fetch it first, if it is only on a remote.';
  throw new HubError('invalid_argument', `ref "${oneLine(ref, 200)}" does not name a commit.`, hint);
}

export async function findCommit(git: Git, ref: string): Promise<string | undefined> {
  return /^[\da-f]+$/.exec((await parseRef(git, `${ref}^{commit}`)) ?? '')?.[0];
}

/** The remote branch that a local one follows, or else its namesake on `origin`. Undefined if `ref` is no local branch. */
export async function findUpstream(git: Git, ref: string): Promise<string | undefined> {
  if ((await parseRef(git, ref, '--symbolic-full-name')) !== `refs/heads/${ref}`) return undefined;
  return (await parseRef(git, `${ref}@{upstream}`, '--abbrev-ref')) ?? parseRef(git, `origin/${ref}`, '--abbrev-ref');
}

export async function mergeBase(git: Git, one: string, other: string): Promise<string | undefined> {
  return (await git(['merge-base', one, other], { allowFailure: true })).stdout.trim() || undefined;
}

/** The only place where a ref reaches git. Every other command gets the commit's id. */
async function parseRef(git: Git, ref: string, ...options: string[]): Promise<string | undefined> {
  if (/^-|\p{Cc}/u.test(ref)) return undefined;
  const args = ['rev-parse', '--quiet', '--verify', ...options, '--end-of-options', ref];
  const { stdout, exitCode } = await git(args, { allowFailure: true });
  return (exitCode === 0 && stdout.trim()) || undefined;
}
