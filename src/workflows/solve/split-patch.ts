import { join, posix } from 'node:path';
import { isInside, relativePosix } from '../../common/paths.js';
import { isAtOrBelow } from '../../git/paths.js';
import type { Git } from '../../git/run-git.js';
import { fromCwd, type PrivateCopy } from '../../workspaces/copies/copy.js';
import { listEdits, pathOf, type Edit, type FileVersion } from '../../workspaces/edits.js';
import { roleByPath, supportsTests, wordsOfCommand, type FileRole } from '../checks/test-files.js';
import { changesTestSettings, isManifest, packageScripts } from './manifests.js';

/** A patch, by the role of each file. */
export interface SplitPatch extends Record<FileRole, Edit[]> {
  /** The new tests without which the checks would have nothing to run. */
  neededTests: Edit[];
  /** The removal of every old test that it leaves alone, after which only its own would run. */
  withoutOtherTests: Edit[];
  /** Existing tests that it edits or removes, and all configuration that it touches. Relative to `cwd`. */
  changedTests: string[];
}

export type SplitEdits = (edits: Edit[]) => Promise<SplitPatch>;

/** Makes the function that tells a patch's code from its tests. The rules come from the starting state alone. */
export async function patchSplitter(
  git: Git,
  { root, cwd, base }: PrivateCopy,
  checks: string[],
  tests?: string[],
): Promise<SplitEdits> {
  const prefix = relativePosix(root, cwd);
  const manifest = await git(['cat-file', 'blob', `${base}:${posix.join(prefix, 'package.json')}`], {
    allowFailure: true,
  });
  const commands = [...checks, ...packageScripts(manifest.stdout, checks.flatMap(wordsOfCommand))];
  const roleOfPath = roleByPath({ tests, commands, prefix });
  const removals = await listEdits(git, base, (await git(['mktree'], { input: '' })).stdout.trim());
  const startFiles = removals.map(pathOf);
  const oldTests = removals.filter(
    (edit) => isInside(cwd, join(root, pathOf(edit))) && roleOfPath(pathOf(edit)) === 'test',
  );
  const hasTests = oldTests.length > 0;
  const namedButMissing = new Set(
    commands
      .flatMap(wordsOfCommand)
      .map((word) => posix.join(prefix, word.replace(/::.*|\/$/, '')))
      .filter((named) => !startFiles.some((path) => path === named || path.startsWith(`${named}/`))),
  );

  const read = async (file?: FileVersion): Promise<Buffer> =>
    file ? (await git(['cat-file', 'blob', file.id])).stdoutBytes : Buffer.alloc(0);
  const roleOf = async (edit: Edit): Promise<FileRole> => {
    const path = pathOf(edit);
    if (isManifest(path) && changesTestSettings(path, await read(edit.before), await read(edit.after))) return 'config';
    return roleOfPath(path);
  };

  return async (edits) => {
    const parts: Record<FileRole, Edit[]> = { code: [], test: [], config: [] };
    for (const edit of edits) parts[await roleOf(edit)].push(edit);
    const changed = [...parts.test.filter(({ before }) => before), ...parts.config];
    const touched = new Set(edits.map(pathOf));
    return {
      ...parts,
      withoutOtherTests: oldTests.filter((edit) => !touched.has(pathOf(edit)) && !supportsTests(pathOf(edit))),
      neededTests: parts.test.filter(
        (edit) => !edit.before && (!hasTests || isAtOrBelow(namedButMissing, pathOf(edit))),
      ),
      changedTests: changed.map((edit) => fromCwd({ root, cwd }, pathOf(edit))).sort(),
    };
  };
}
