import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { HubError } from '../../common/errors.js';
import { isInside } from '../../common/paths.js';
import { locateRepository } from '../../git/locate.js';
import { findRepository } from '../../git/repository.js';
import type { Hub } from '../../hub/hub.js';
import { authorizeDirectory, isInsideAny, resolveRoots } from '../../policy/allowlist.js';
import { readReceipt } from '../apply/receipt.js';
import { pathsToRemove } from '../copies/remove.js';
import { entriesOf } from '../read-disk.js';
import { checkoutStamp, type PatchOrigin } from './checkout-note.js';
import { readWorktree, worktreePaths } from './store.js';

/** How far below an allowed root a moved checkout is looked for. */
const SEARCH_DEPTH = 2;
const MAX_SEARCHED_FOLDERS = 5000;

/** Finds checkouts that were moved or renamed to a place in the allowed roots. It reads those folders once at most. */
export class MovedCheckouts {
  readonly #stateDir: string;
  readonly #roots: string[];
  #checkouts: { root: string; stamp?: string }[] | undefined;

  constructor({ settings }: Hub) {
    this.#stateDir = settings.stateDir;
    this.#roots = resolveRoots(settings.allowedRoots);
  }

  holdsPatchOf(worktreeId: string): boolean {
    const origin = readReceipt(this.#stateDir, worktreeId) ?? readWorktree(this.#stateDir, worktreeId);
    return origin !== undefined && this.find(origin) !== undefined;
  }

  /** The new top of the very checkout in which the patch began. Undefined if it has not moved, or is not found. */
  find(origin: PatchOrigin): string | undefined {
    if (isSameCheckout(this.#stateDir, origin, origin.root)) return undefined;
    this.#checkouts ??= checkoutsIn(this.#roots).map((root) => ({ root, stamp: checkoutStamp(root) }));
    const stamped = this.#checkouts.filter(({ stamp }) => stamp !== undefined && stamp === origin.checkout?.stamp);
    const registration = registrationInCheckout(this.#stateDir, origin);
    const registered = this.#checkouts.filter(({ root }) => registration && existsSync(join(root, registration)));
    // If several checkouts match, they are copies, and none can be taken for the original.
    const [found, other] = stamped.length > 0 ? stamped : registered;
    return found && !other && isInsideAny(this.#roots, movedTo(origin, found.root).cwd) ? found.root : undefined;
  }
}

/**
 * `origin` with the paths that its checkout has now, or those of the checkout around `chosen`. Throws if nothing shows
 * that the directory is the patch's repository, unless the user chose the very place in which the patch began.
 */
export async function locateOrigin<Origin extends PatchOrigin>(
  hub: Hub,
  origin: Origin,
  chosen?: string,
): Promise<Origin> {
  const isRelated = async (root: string): Promise<boolean> =>
    isSameCheckout(hub.settings.stateDir, origin, root) || (await hasCommit(hub, root, origin.head));
  if (chosen !== undefined) {
    const folder = authorizeDirectory(hub.settings.allowedRoots, chosen);
    const root = folder === origin.root ? folder : (locateRepository(folder)?.root ?? folder);
    if (root === origin.root || (await isRelated(root))) return movedTo(origin, root);
    const message = `${root} is not the repository in which the patch began, and lacks the commit on which it began.`;
    throw new HubError('patch_conflict', message, 'Choose that repository, or a clone of it.');
  }
  if (await isRelated(origin.root)) return origin;
  const moved = new MovedCheckouts(hub).find(origin);
  if (moved !== undefined) return movedTo(origin, moved);
  // Older releases noted nothing by which to know a checkout again.
  if (!origin.checkout && existsSync(origin.root)) return origin;
  throw new HubError(
    existsSync(origin.root) ? 'patch_conflict' : 'cwd_not_found',
    `The repository in which the patch began is no longer at ${origin.root}, and was not found in the allowed roots.`,
    'Run `local-agent-hub apply RUN --to DIR` with the folder that holds it now.',
  );
}

/** Where the checkout at `root` registers the patch's worktree, which it took along when it moved. */
export function movedRegistration(stateDir: string, origin: PatchOrigin, root: string): string[] {
  const registration = registrationInCheckout(stateDir, origin);
  return registration === undefined || root === origin.root ? [] : [join(root, registration)];
}

function movedTo<Origin extends PatchOrigin>(origin: Origin, root: string): Origin {
  return { ...origin, root, cwd: join(root, relative(origin.root, origin.cwd)) };
}

/** A move to another disk changes the stamp, but takes the registration along. */
function isSameCheckout(stateDir: string, origin: PatchOrigin, root: string): boolean {
  const stamp = origin.checkout?.stamp;
  if (stamp !== undefined && stamp === checkoutStamp(root)) return true;
  const registration = registrationInCheckout(stateDir, origin);
  return registration !== undefined && existsSync(join(root, registration));
}

/** From the top of the checkout. Undefined for a linked worktree, which shares its registrations with other checkouts. */
function registrationInCheckout(stateDir: string, { id, root }: PatchOrigin): string | undefined {
  const registration = pathsToRemove(worktreePaths(stateDir, id)).find((path) => isInside(join(root, '.git'), path));
  return registration && relative(root, registration);
}

async function hasCommit({ env }: Hub, root: string, commit: string | undefined): Promise<boolean> {
  if (commit === undefined || !existsSync(join(root, '.git'))) return false;
  const repository = await findRepository(root, { env }).catch(() => undefined);
  return (await repository?.git(['cat-file', '-e', commit], { allowFailure: true }))?.exitCode === 0;
}

function checkoutsIn(roots: string[]): string[] {
  const folders = roots.flatMap((root) => locateRepository(root)?.root ?? []);
  let level = roots;
  for (let depth = 0; depth < SEARCH_DEPTH; depth++) {
    level = level.flatMap(subfoldersOf).slice(0, MAX_SEARCHED_FOLDERS);
    folders.push(...level);
  }
  return [...new Set(folders)].filter((folder) => existsSync(join(folder, '.git')));
}

/** Hidden folders, such as the trash, are left out. */
function subfoldersOf(folder: string): string[] {
  return entriesOf(folder)
    .filter((entry) => entry.isDirectory() && !entry.name.startsWith('.') && entry.name !== 'node_modules')
    .map(({ name }) => join(folder, name));
}
