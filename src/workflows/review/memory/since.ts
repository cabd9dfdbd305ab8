// What has happened to the repository since an earlier review.
import { findBlobs } from '../../../git/blobs.js';
import type { Change } from '../change/with-change.js';
import type { Identity } from '../types.js';

/** Whether `file` holds what it held then. False where that cannot be told. */
export async function isUntouched(
  { git, tree, prefix }: Change,
  earlier: Identity | undefined,
  file: string,
): Promise<boolean> {
  if (!earlier || /\p{Cc}/u.test(file)) return false;
  const [now, inBase] = [`${tree}:${prefix}${file}`, `${earlier.base}:${prefix}${file}`];
  const blobs = await findBlobs(git, [now, inBase]);
  const then = Object.hasOwn(earlier.blobs, file) ? earlier.blobs[file] : blobs.get(inBase)?.id;
  return then !== undefined && then === blobs.get(now)?.id;
}

/** Whether the change has a new file that it did not have then, to which a removed one may have been renamed. */
export function hasGainedFile({ files }: Change, earlier: Identity | undefined): boolean {
  return files.some(({ name, before }) => before?.name !== name && !Object.hasOwn(earlier?.blobs ?? {}, name));
}

/** Whether the commit under review builds on the one that was reviewed then. */
export async function continuesCommit({ git, commit }: Change, earlier: Identity | undefined): Promise<boolean> {
  if (commit === undefined || !/^[\da-f]+$/.test(earlier?.commit ?? '')) return false;
  return (
    (await git(['merge-base', '--is-ancestor', earlier?.commit ?? '', commit], { allowFailure: true })).exitCode === 0
  );
}
