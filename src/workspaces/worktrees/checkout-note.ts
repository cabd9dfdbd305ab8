import { statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { findRepository, type Repository } from '../../git/repository.js';
import type { Hub } from '../../hub/hub.js';

const SHORT_ID_LENGTH = 7;

/** The user's checkout as a patch began. Patches of older releases have none. */
export const CheckoutNote = z.object({
  /** Absent on a detached HEAD. */
  branch: z.string().optional(),
  /** Its `checkoutStamp`. */
  stamp: z.string().optional(),
});
export type CheckoutNote = z.infer<typeof CheckoutNote>;

/** Where a patch belongs. A worktree and a receipt both say so. */
export interface PatchOrigin {
  id: string;
  root: string;
  cwd: string;
  head?: string;
  checkout?: CheckoutNote;
}

export async function noteCheckout(repository: Repository): Promise<CheckoutNote> {
  return { branch: await branchOf(repository), stamp: checkoutStamp(repository.root) };
}

/** What a checkout's `.git` keeps when it is moved or renamed on its disk, and no copy or successor has. */
export function checkoutStamp(root: string): string | undefined {
  try {
    const { ino, birthtimeNs } = statSync(join(root, '.git'), { bigint: true });
    // The number of a deleted file is soon given to a new one, so without a time of birth it proves nothing.
    return birthtimeNs > 0 ? `${ino}-${birthtimeNs}` : undefined;
  } catch {
    return undefined;
  }
}

/** A warning if the checkout is no longer on the branch and the commit on which the patch began. */
export async function checkoutWarnings({ env }: Hub, { root, head, checkout }: PatchOrigin): Promise<string[]> {
  // A repository that git cannot read can still take a patch.
  const repository = await findRepository(root, { env }).catch(() => undefined);
  if (repository?.root !== root || (!checkout && head === undefined)) return [];
  const [branch, commit] = await Promise.all([
    branchOf(repository),
    lineOf(repository, ['rev-parse', '--verify', '--quiet', 'HEAD']),
  ]);
  const firstBranch = checkout ? checkout.branch : branch;
  if (firstBranch === branch && head === commit) return [];
  const [then, now] = [describe(checkout?.branch, head), describe(branch, commit)];
  return [`The patch began on ${then}, and your checkout is now on ${now}.`];
}

function describe(branch: string | undefined, commit: string | undefined): string {
  const id = commit?.slice(0, SHORT_ID_LENGTH);
  if (branch === undefined) return id === undefined ? 'no commit' : `commit ${id}`;
  return id === undefined ? `branch ${branch}` : `branch ${branch} (${id})`;
}

async function branchOf(repository: Repository): Promise<string | undefined> {
  return (await lineOf(repository, ['symbolic-ref', '--quiet', 'HEAD']))?.replace(/^refs\/heads\//, '');
}

async function lineOf({ git }: Repository, args: string[]): Promise<string | undefined> {
  return (await git(args, { allowFailure: true })).stdout.trim() || undefined;
}
