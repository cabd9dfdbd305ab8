import { messageOf } from '../../common/errors.js';
import { parseProjectConfig, PROJECT_CONFIG_NAME, type ProjectConfig } from '../../config/project-config.js';
import { findBlobs } from '../../git/blobs.js';
import type { Repository } from '../../git/repository.js';
import type { Hub } from '../../hub/hub.js';
import { authorizeRepository } from '../../workspaces/authorize-repository.js';
import type { PrivateCopy } from '../../workspaces/copies/copy.js';
import { withThrowawayCopy } from '../../workspaces/copies/throwaway.js';
import type { Change } from './change/with-change.js';
import { checkoutDifferences, isOfWorkingTree, objectsOf } from './checkout-differences.js';

/** Where reviewers and examiners find the files. With neither field, the checkout is the version under review. */
export interface ReviewedFiles {
  readIn?: PrivateCopy;
  /** Why they must read the checkout, although it may be another version. */
  copyFailure?: string;
}

/** Lends `use` the files of the version under review: in a throwaway copy, unless the checkout has just those. */
export async function withReviewedFiles<Result>(
  hub: Hub,
  change: Change,
  signal: AbortSignal,
  use: (files: ReviewedFiles) => Promise<Result>,
): Promise<Result> {
  if (isOfWorkingTree(change)) return use({});
  const repository = await repositoryOf(hub, change, signal);
  const differences = await checkoutDifferences(hub, repository, change).catch(() => undefined);
  if (differences?.length === 0) return use({});

  const { cwd, tree, commit } = change;
  const source = { from: 'tree', repository, cwd, tree, commit, objects: await objectsOf(change) } as const;
  let review: Promise<Result> | undefined;
  try {
    return await withThrowawayCopy(hub, source, (readIn) => (review = use({ readIn })), signal);
  } catch (error) {
    if (review) return review;
    signal.throwIfAborted();
    // A partial clone may lack files of that version, and the diff can be reviewed all the same.
    return use({ copyFailure: messageOf(error) });
  }
}

/**
 * Lends `use` a throwaway copy whose starting state is the version under review, with the included ignored paths.
 * A file that the checkout has in that version comes from there, with its line endings and as its filter made it.
 */
export async function withReviewedCopy<Result>(
  hub: Hub,
  change: Change,
  signal: AbortSignal,
  use: (copy: PrivateCopy, warnings: string[]) => Promise<Result>,
): Promise<Result> {
  const { cwd, commit } = change;
  const repository = await repositoryOf(hub, change, signal);
  let files = await checkoutDifferences(hub, repository, change);
  if (isOfWorkingTree(change) && files.length > 0) {
    // The text of an edited file under a filter is in no git object, so the checkout's is the nearest.
    const stored = await findBlobs(
      change.git,
      files.map(({ id }) => id),
    );
    files = files.filter(({ mode, id }) => Number(mode) === 0 || stored.has(id));
  }
  const replaced = { files, objects: await objectsOf(change) };
  const project = baseProjectOf(change);
  return withThrowawayCopy(hub, { from: 'checkout', repository, cwd, commit, project, replaced }, use, signal);
}

/** A base with no project file has the defaults, whatever file the change adds. */
export function baseProjectOf({ project }: Change): ProjectConfig {
  return project ?? parseProjectConfig('', PROJECT_CONFIG_NAME);
}

function repositoryOf({ settings, env }: Hub, { cwd }: Change, signal: AbortSignal): Promise<Repository> {
  return authorizeRepository(settings.allowedRoots, cwd, { env, signal });
}
