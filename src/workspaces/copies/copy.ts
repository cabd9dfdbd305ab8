import { existsSync, rmSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import * as z from 'zod';
import { realPathOrGiven, relativePosix } from '../../common/paths.js';
import type { Env } from '../../config/setting.js';
import { createGit, type Git } from '../../git/run-git.js';
import type { Overlay } from '../../process/sandbox/overlays.js';

/** How much of an id's end names a copy. A run's id has this many random digits. */
export const COPY_NAME_LENGTH = 10;

export const ObjectId = z.string().regex(/^[\da-f]+$/);

/** Where a private copy came from. This is all that must be stored to open it again. */
export const CopyOrigin = z.object({
  /** The top of the user's checkout, and the directory in it to which the copy's patch is limited. */
  root: z.string(),
  cwd: z.string(),
  /** The tree with which the copy began, in its `gitDir`. */
  base: ObjectId,
  /** The commit that git shows as checked out in the copy. Absent before a repository's first commit. */
  head: ObjectId.optional(),
  /** Ignored paths that were copied in, relative to `root`. They are never part of the patch. */
  included: z.array(z.string()),
});
export type CopyOrigin = z.infer<typeof CopyOrigin>;

export interface CopyPaths {
  /** Holds all of the copy. */
  folder: string;
  /** The copied files. An agent or a command can write nowhere else in `folder`. */
  tree: string;
  /** The hub's own git directory for the copy, which has the starting state. It is not the `.git` in `tree`. */
  gitDir: string;
}

/** What is known of a copy only to the process that made it. */
interface CopyLayout {
  /** The included files and links that name `tree`. */
  relocated?: string[];
  /** Included folders that are empty on the disk, and that a confined command sees as overlays. */
  overlays?: IncludedOverlay[];
}

export interface IncludedOverlay extends Omit<Overlay, 'path'> {
  /** One of `included`. */
  name: string;
}

export interface PrivateCopy extends CopyOrigin, CopyPaths, CopyLayout {}

/** What a source put into a new copy, and a warning for whatever it left out. */
export interface CopyContents extends Pick<CopyOrigin, 'base' | 'included'>, CopyLayout {
  warnings: string[];
}

/** `parent` is the folder in the state folder that holds the copies of one kind. */
export function copyPaths(stateDir: string, parent: 'worktrees' | 'copies', id: string): CopyPaths {
  const copies = join(realPathOrGiven(stateDir), parent);
  // The name is in every path twice, and many programs on Windows stop at 260 characters. Older copies have the whole id.
  const name = existsSync(join(copies, id)) ? id : id.slice(-COPY_NAME_LENGTH);
  const folder = join(copies, name);
  // Git names a worktree's registration after its last path segment.
  return { folder, tree: join(folder, `hub-${name}`), gitDir: join(folder, 'git') };
}

/** Where the user's repository registers the copy as a worktree, if it does. */
export function registrationPath(commonDir: string, { tree }: CopyPaths): string {
  return join(commonDir, 'worktrees', basename(tree));
}

/** A path from the repository's top, as a result names it. */
export function fromCwd({ root, cwd }: Pick<PrivateCopy, 'root' | 'cwd'>, path: string): string {
  return relativePosix(cwd, join(root, path));
}

/** The directory in the copy that stands for `cwd`. */
export function directoryInCopy({ tree, root, cwd }: Pick<PrivateCopy, 'tree' | 'root' | 'cwd'>): string {
  return join(tree, relative(root, cwd));
}

/** For commands that write the copy's own index. The caller must be the copy's only user. */
export function exclusiveGit(env: Env, { tree, gitDir }: CopyPaths): Git {
  // A hub that was killed leaves this lock behind.
  rmSync(join(gitDir, 'index.lock'), { force: true });
  return createGit(tree, { env }, { gitDir });
}

/** For commands that read only objects, and so work without the copied files. */
export function objectsGit(env: Env, { folder, gitDir }: CopyPaths): Git {
  return createGit(folder, { env }, { gitDir });
}
