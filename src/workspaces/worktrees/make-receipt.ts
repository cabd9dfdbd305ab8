import { dirname, resolve } from 'node:path';
import { copyPrivateFile, makePrivateDirectory } from '../../common/files.js';
import { prefixOf } from '../../git/paths.js';
import type { Hub } from '../../hub/hub.js';
import { removePath } from '../../process/cleanup.js';
import { Contents } from '../apply/contents.js';
import type { ApplyJournal } from '../apply/journal.js';
import { receiptPaths, type Receipt } from '../apply/receipt.js';
import { lstatBelow, toBytePath } from '../byte-path.js';
import { objectsGit } from '../copies/copy.js';
import { diffFromBase, filesLeftOut } from '../copies/diff.js';
import { listEdits, versionsOf, type FileVersion } from '../edits.js';
import { listSome } from '../list-some.js';
import { presentTree } from './patch.js';
import { copyOf, type Worktree } from './store.js';

const OWNER = 0o700;
const GROUP_AND_OTHERS = 0o077;

export interface PreparedPatch {
  receipt: Receipt;
  /** What to save from the worktree before it is removed. */
  move: ApplyJournal['move'];
  warnings: string[];
}

/** Copies a worktree's patch out of it, so that the patch outlives it. The receipt itself is stored by the apply. */
export async function makeReceipt(hub: Hub, worktree: Worktree): Promise<PreparedPatch> {
  const { stateDir } = hub.settings;
  const { id, root, cwd, base, head, checkout, lastRunId } = worktree;
  const copy = copyOf(stateDir, worktree);
  const { tree, warnings } = await presentTree(hub, worktree);
  const { patchFile, summary } = await diffFromBase(hub.env, copy, tree);
  const edits = await listEdits(objectsGit(hub.env, copy), base, tree, { renames: true });

  const paths = receiptPaths(stateDir, id);
  // Left by an apply that was killed.
  removePath(paths.folder);
  copyPrivateFile(patchFile, paths.diff);
  const blobs = edits.flatMap(versionsOf).map((version) => version.id);
  await new Contents(paths.contents, { env: hub.env }).addBlobs(copy.gitDir, blobs);

  const prefix = toBytePath(prefixOf(root, cwd));
  const fromCwd = (version?: FileVersion): FileVersion | undefined =>
    version?.path.startsWith(prefix) ? { ...version, path: version.path.slice(prefix.length) } : undefined;
  const patch = edits
    .map(({ before, after }) => ({
      before: fromCwd(before),
      after: fromCwd(before ? after : after && keepPrivate(copy.tree, after)),
    }))
    .filter((edit) => versionsOf(edit).length > 0);
  const unapplied = { isApplied: false, made: [], createdFolders: [], folderPermissions: [] };

  const ignored = await filesLeftOut(hub.env, copy, tree);
  const move = ignored.map((path) => ({ from: resolve(copy.tree, path), to: resolve(paths.ignored, path) }));
  for (const { to } of move) makePrivateDirectory(dirname(to));
  if (ignored.length > 0)
    warnings.push(
      `Not applied, because git ignores them: ${listSome(ignored)}. They are kept in ${paths.ignored} as long as the run's record.`,
    );
  return {
    receipt: { version: 1, id, lastRunId, root, cwd, head, checkout, patch, summary, ...unapplied },
    move,
    warnings,
  };
}

/** Git keeps no permissions, so a key that the agent made private would arrive readable by all. */
function keepPrivate(folder: string, file: FileVersion): FileVersion {
  const mode = Number(lstatBelow(folder, file.path)?.mode ?? GROUP_AND_OTHERS);
  return file.link || (mode & GROUP_AND_OTHERS) !== 0 ? file : { ...file, permissions: mode & OWNER };
}
