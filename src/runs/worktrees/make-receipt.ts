import { writePrivateFile } from '../../common/files.js';
import { pathsBelow } from '../../common/paths.js';
import { removePath } from '../../process/cleanup.js';
import { Contents } from '../../workspaces/apply/contents.js';
import { receiptPaths, type Receipt } from '../../workspaces/apply/receipt.js';
import { toBytePath } from '../../workspaces/byte-path.js';
import { listEdits, versionsOf, type FileVersion } from '../../workspaces/edits.js';
import type { Hub } from '../hub.js';
import { diffFromBase, objectsGit, presentTree } from './patch.js';
import { worktreePaths, type Worktree } from './store.js';

/** Copies a worktree's patch out of it, so that the patch outlives it. The receipt itself is stored by the apply. */
export async function makeReceipt(hub: Hub, worktree: Worktree): Promise<{ receipt: Receipt; warnings: string[] }> {
  const { stateDir } = hub.settings;
  const { id, root, cwd, base, lastRunId } = worktree;
  const { tree, warnings } = await presentTree(hub, worktree);
  const { patch: diff, summary } = await diffFromBase(hub, worktree, tree);
  const edits = await listEdits(objectsGit(hub, worktree), base, tree, { renames: true });

  const paths = receiptPaths(stateDir, id);
  // Left by an apply that was killed.
  removePath(paths.folder);
  writePrivateFile(paths.diff, diff);
  const blobs = edits.flatMap(versionsOf).map((version) => version.id);
  await new Contents(paths.contents, { env: hub.env }).addBlobs(worktreePaths(stateDir, id).gitDir, blobs);

  const prefix = pathsBelow(root, [cwd]).map((folder) => toBytePath(`${folder}/`))[0] ?? '';
  const fromCwd = (version?: FileVersion): FileVersion | undefined =>
    version?.path.startsWith(prefix) ? { ...version, path: version.path.slice(prefix.length) } : undefined;
  const patch = edits
    .map(({ before, after }) => ({ before: fromCwd(before), after: fromCwd(after) }))
    .filter((edit) => versionsOf(edit).length > 0);
  const unapplied = { isApplied: false, made: [], createdFolders: [], folderPermissions: [] };
  return { receipt: { version: 1, id, lastRunId, root, cwd, patch, summary, ...unapplied }, warnings };
}
