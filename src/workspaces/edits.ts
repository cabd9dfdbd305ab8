import * as z from 'zod';
import { EXECUTABLE_MODE, LINK_MODE, PLAIN_MODE } from '../git/modes.js';
import { parseRawDiff, type RawSide } from '../git/raw-diff.js';
import type { Git } from '../git/run-git.js';
import { displayPath } from './byte-path.js';

export const FileVersion = z.object({
  /** A `BytePath`. */
  path: z.string(),
  /** Git's id of the content, which for a symlink is its target. */
  id: z.string().regex(/^[\da-f]+$/),
  link: z.boolean(),
  executable: z.boolean(),
  /** Known for a file that was on the user's disk. Git itself keeps only `executable`. */
  permissions: z.number().optional(),
});
export type FileVersion = z.infer<typeof FileVersion>;

/** One file's change. A new file has no `before`, a deleted one no `after`, and a renamed one two paths. */
export const Edit = z.object({ before: FileVersion.optional(), after: FileVersion.optional() });
export type Edit = z.infer<typeof Edit>;

/** The edits that turn one tree into another, with paths from the top of the trees. */
export async function listEdits(git: Git, before: string, after: string, { renames = false } = {}): Promise<Edit[]> {
  if (before === after) return [];
  // All empty files are alike, so pairing them would carry a user's edit of one into an unrelated other.
  const options = renames ? ['--find-renames', '--no-rename-empty'] : ['--no-renames'];
  const { stdoutBytes } = await git(['diff-tree', '-r', '-z', '--raw', ...options, before, after]);
  return parseRawDiff(stdoutBytes.toString('latin1'))
    .map((change) => ({ before: versionOf(change.before), after: versionOf(change.after) }))
    .filter((edit) => versionsOf(edit).length > 0);
}

function versionOf({ path, mode, id }: RawSide): FileVersion | undefined {
  if (![LINK_MODE, EXECUTABLE_MODE, PLAIN_MODE].includes(mode)) return undefined;
  return { path, id, link: mode === LINK_MODE, executable: mode === EXECUTABLE_MODE };
}

export function gitMode({ link, executable }: FileVersion): string {
  return link ? LINK_MODE : executable ? EXECUTABLE_MODE : PLAIN_MODE;
}

export function versionsOf({ before, after }: Edit): FileVersion[] {
  return [before, after].filter((version) => version !== undefined);
}

/** The name of an edit that is no rename, as text. */
export function pathOf({ before, after }: Edit): string {
  return displayPath((after ?? before)?.path ?? '');
}

export function pathsOf(edits: readonly Edit[]): string[] {
  return [...new Set(edits.flatMap(versionsOf).map(({ path }) => path))];
}

export function reverseEdit({ before, after }: Edit): Edit {
  return { before: after, after: before };
}
