import type { BigIntStats } from 'node:fs';
import { absolutePath, firstNonFolder, lstatBelow, type BytePath } from '../byte-path.js';
import type { Edit, FileVersion } from '../edits.js';
import type { Clash } from './conflict.js';
import type { Checkout, Contents } from './contents.js';
import { inPresentLineEndings } from './line-endings.js';

const PERMISSION_BITS = 0o7777n;
const OWNER_EXECUTE = 0o100;
const ALL_EXECUTE = 0o111;
const ALL_READ = 0o444;

/** One of the user's files, as it was when the merge read it. */
export interface PresentFile extends FileVersion {
  permissions: number;
  stats: BigIntStats;
}

/** What must happen to one of the user's files. */
export interface MergedEdit extends Edit {
  before?: PresentFile;
  /** The user had changed the file too, and `after` holds both changes. */
  combined?: boolean;
}

/** Merges one edit with the user's file in three ways. It only reads the checkout. Undefined if there is nothing to do. */
export async function mergeEdit(checkout: Checkout, edit: Edit): Promise<MergedEdit | Clash | undefined> {
  const { before } = edit;
  if (before && isBehindLink(checkout.cwd, before.path))
    return { path: before.path, reason: 'now lies behind a symlink' };
  const atOldPath = before && (await readPresent(checkout, before));
  const { before: base, after: theirs } = atOldPath ? await inPresentLineEndings(checkout, atOldPath, edit) : edit;
  if (!theirs) {
    if (!atOldPath) return undefined;
    const clash = { path: atOldPath.path, reason: 'was edited, and would be deleted' };
    return sameContent(atOldPath, base) ? { before: atOldPath } : clash;
  }

  const atNewPath = theirs.path === base?.path ? undefined : await readPresent(checkout, theirs);
  if (atOldPath && atNewPath) return { path: theirs.path, reason: 'already exists' };
  const ours = atOldPath ?? atNewPath;
  if (!ours) return base ? { path: base.path, reason: 'was deleted or moved' } : { after: theirs };

  const content = await mergeContent(checkout.contents, ours, base, theirs);
  if (!content) return { path: ours.path, reason: base ? 'was edited in the same place' : 'already exists' };
  const permissions = ours.link || content.link ? theirs.permissions : mergePermissions(ours, base, theirs);
  const executable = permissions === undefined ? theirs.executable : (permissions & OWNER_EXECUTE) !== 0;
  const after = { path: theirs.path, id: content.id, link: content.link, executable, permissions };
  const isDone =
    ours.path === after.path && sameContent(ours, after) && (ours.link || ours.permissions === permissions);
  return isDone ? undefined : { before: ours, after, combined: !sameContent(after, theirs) };
}

async function mergeContent(
  contents: Contents,
  ours: FileVersion,
  base: FileVersion | undefined,
  theirs: FileVersion,
): Promise<Pick<FileVersion, 'id' | 'link'> | undefined> {
  if (sameContent(ours, theirs) || sameContent(theirs, base)) return ours;
  if (sameContent(ours, base)) return theirs;
  if (ours.link || theirs.link || base?.link) return undefined;
  const id = await contents.merge(ours.id, base?.id, theirs.id);
  return id === undefined ? undefined : { id, link: false };
}

/** The user's permissions stay, apart from the executable bits where the edit changes those. */
function mergePermissions(ours: PresentFile, base: FileVersion | undefined, theirs: FileVersion): number {
  const { permissions } = ours;
  if (theirs.executable === (base?.executable ?? false) || theirs.executable === ours.executable) return permissions;
  if (theirs.permissions !== undefined && base?.permissions === permissions) return theirs.permissions;
  return theirs.executable ? permissions | ((permissions & ALL_READ) >> 2) : permissions & ~ALL_EXECUTE;
}

function sameContent(a: Pick<FileVersion, 'id' | 'link'>, b: FileVersion | undefined): boolean {
  return a.id === b?.id && a.link === b.link;
}

function isBehindLink(cwd: string, path: BytePath): boolean {
  const parent = firstNonFolder(cwd, path);
  return parent !== undefined && lstatBelow(cwd, parent)?.isSymbolicLink() === true;
}

/** The file or symlink that the user has at the path of `version`. Its content is kept, for the merge and for an undo. */
async function readPresent({ cwd, contents }: Checkout, version: FileVersion): Promise<PresentFile | undefined> {
  const { path } = version;
  const stats = lstatBelow(cwd, path);
  if (!stats?.isFile() && !stats?.isSymbolicLink()) return undefined;
  const id = await contents.addFile(absolutePath(cwd, path), version.id);
  const permissions = permissionsOf(stats);
  return {
    path,
    id,
    link: stats.isSymbolicLink(),
    executable: (permissions & OWNER_EXECUTE) !== 0,
    permissions,
    stats,
  };
}

export function permissionsOf({ mode }: BigIntStats): number {
  return Number(mode & PERMISSION_BITS);
}
