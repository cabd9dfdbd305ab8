import { dirname, join } from 'node:path';
import { foldCase, spellAsOnDisk } from '../../common/file-names.js';
import { displayPath, lstatBelow, type BytePath } from '../byte-path.js';
import type { Edit } from '../edits.js';
import type { ApplyJournal } from './journal.js';

// On a volume that ignores case, `Button.ts` and `button.ts` are one file, so no step can delete one and create the
// other. Such a rename is an edit of the file under its old name, which gets the new one after the commit.

export interface CaseRename {
  from: BytePath;
  to: BytePath;
}

/** The renames among `edits` whose two paths are one file in `cwd`. Git may have taken one for a deletion and a new file. */
export function findCaseRenames(cwd: string, edits: readonly Edit[]): CaseRename[] {
  const folded = (path: BytePath): string => foldCase(displayPath(path));
  const moving = edits.filter(({ before, after }) => before?.path !== after?.path);
  const left = new Map(moving.flatMap(({ before }) => (before ? [[folded(before.path), before.path] as const] : [])));
  const onDisk = (path: BytePath): string => spellAsOnDisk(cwd, displayPath(path).split('/')).join('/');
  return moving.flatMap(({ after }) => {
    const from = after && left.get(folded(after.path));
    if (!after || from === undefined || from === after.path || !lstatBelow(cwd, after.path)) return [];
    return onDisk(from) === onDisk(after.path) ? { from, to: after.path } : [];
  });
}

/** `edits`, with each of the renames as one edit under the old name. */
export function underOldNames(edits: readonly Edit[], renames: readonly CaseRename[]): Edit[] {
  const [oldNames, newNames] = [new Set(renames.map(({ from }) => from)), new Set(renames.map(({ to }) => to))];
  const befores = new Map(edits.map(({ before }) => [before?.path, before]));
  const afters = new Map(edits.map(({ after }) => [after?.path, after]));
  const others = edits.map(({ before, after }) => ({
    before: before && oldNames.has(before.path) ? undefined : before,
    after: after && newNames.has(after.path) ? undefined : after,
  }));
  const inPlace = renames.map(({ from, to }): Edit => {
    const after = afters.get(to);
    return { before: befores.get(from), after: after && { ...after, path: from } };
  });
  return [...others.filter(({ before, after }) => before ?? after), ...inPlace];
}

/**
 * Renames each folder and file on the way whose spelling changes. It goes by a third name, since some volumes do nothing
 * for a rename onto the same file. Repeating the moves changes nothing more.
 */
export function movesFor(cwd: string, renames: readonly CaseRename[], token: string): ApplyJournal['move'] {
  const respellings = renames.flatMap(({ from, to }) => {
    const [oldNames, newNames] = [displayPath(from).split('/'), displayPath(to).split('/')];
    return oldNames.flatMap((name, index): [string, string][] => {
      const [folder, newName = name] = [join(cwd, ...newNames.slice(0, index)), newNames[index]];
      return name === newName ? [] : [[join(folder, name), join(folder, newName)]];
    });
  });
  return [...new Map(respellings)].flatMap(([from, to], index) => {
    const between = join(dirname(to), `.hub-${token}-${index}.moved`);
    return [
      { from, to: between },
      { from: between, to },
    ];
  });
}
