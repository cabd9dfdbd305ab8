import type { Hub } from '../../hub/hub.js';
import { authorizeRepository } from '../../workspaces/authorize-repository.js';
import type { PrivateCopy } from '../../workspaces/copies/copy.js';
import { withThrowawayCopy } from '../../workspaces/copies/throwaway.js';
import type { Change } from './change/with-change.js';

/** Lends `use` a throwaway copy whose starting state is the version under review, with the included ignored paths. */
export async function withReviewedCopy<Result>(
  hub: Hub,
  { cwd }: Change,
  signal: AbortSignal,
  use: (copy: PrivateCopy, warnings: string[]) => Promise<Result>,
): Promise<Result> {
  const repository = await authorizeRepository(hub.settings.allowedRoots, cwd, { env: hub.env, signal });
  return withThrowawayCopy(hub, { from: 'checkout', repository, cwd }, use, signal);
}
