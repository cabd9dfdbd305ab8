import { splitNul } from './run-git.js';

/** One side of a changed file. Where the file does not exist, its mode and its id are all zeros. */
export interface RawSide {
  path: string;
  mode: string;
  id: string;
}

export interface RawChange {
  /** Git's letter: `A` for a new file, `D` for a deleted one, `R` and a score for a rename. */
  status: string;
  before: RawSide;
  after: RawSide;
}

/** Reads the `--raw -z` output of `git diff-tree` or `git diff-files`. Only a rename has two different paths. */
export function parseRawDiff(output: string): RawChange[] {
  const fields = splitNul(output);
  const changes: RawChange[] = [];
  let index = 0;
  const next = (): string => fields[index++] ?? '';
  while (index < fields.length) {
    const [oldMode = '', newMode = '', oldId = '', newId = '', status = ''] = next().slice(1).split(' ');
    const before = { path: next(), mode: oldMode, id: oldId };
    const after = { path: status.startsWith('R') ? next() : before.path, mode: newMode, id: newId };
    changes.push({ status, before, after });
  }
  return changes;
}
