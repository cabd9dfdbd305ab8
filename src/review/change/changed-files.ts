import { splitNul, type Git } from '../../git/run-git.js';
import { findBlobs, type Blob } from './blobs.js';
import { holdsSecrets } from './file-kinds.js';

export const SUBMODULE_MODE = '160000';

/** A file on one side of a change. A submodule's `id` is its commit. */
export interface Side extends Blob {
  name: string;
  mode: string;
}

export interface ChangedFile {
  /** Relative to `cwd`; the new name, if it has two. */
  name: string;
  before?: Side;
  after?: Side;
  /** By either of its names. */
  secret: boolean;
}

/** Finding renames compares each removed file with each new one, so past this many only exact ones are found. */
const RENAME_LIMIT = 400;

/** The files that differ between two trees, below `prefix` and, if any are given, the paths `within` it. */
export async function listChangedFiles(
  git: Git,
  trees: [before: string, after: string],
  prefix: string,
  within: readonly string[],
): Promise<ChangedFile[]> {
  const pathspec = (within.length > 0 ? within : ['']).map((name) => `:(top,literal)${prefix}${name}`);
  const options = ['-r', '-z', '--raw', '--find-renames', `-l${RENAME_LIMIT}`, '--ignore-submodules=none'];
  const fields = splitNul((await git(['diff-tree', ...options, ...trees, '--', ...pathspec])).stdout);

  const side = (name: string, mode = '', id = ''): Side | undefined =>
    Number(mode) === 0 || !name.startsWith(prefix) ? undefined : { name: name.slice(prefix.length), mode, id, size: 0 };
  const files: ChangedFile[] = [];
  for (let index = 0; index < fields.length;) {
    const [oldMode, newMode, oldId, newId, status] = (fields[index++] ?? '').slice(1).split(' ');
    const oldName = fields[index++] ?? '';
    const newName = status?.startsWith('R') ? (fields[index++] ?? '') : oldName;
    const [before, after] = [side(oldName, oldMode, oldId), side(newName, newMode, newId)];
    const name = (after ?? before)?.name;
    if (name !== undefined) files.push({ name, before, after, secret: [oldName, newName].some(holdsSecrets) });
  }

  const sides = files.flatMap(sidesOf);
  const blobs = await findBlobs(git, [...new Set(sides.map(({ id }) => id))]);
  for (const each of sides) each.size = blobs.get(each.id)?.size ?? 0;
  return files;
}

export function sidesOf<Version>({ before, after }: { before?: Version; after?: Version }): Version[] {
  return [before, after].filter((side) => side !== undefined);
}
