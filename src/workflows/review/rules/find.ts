import { posix } from 'node:path';
import { holdsSecrets } from '../../../common/secret-files.js';
import { findBlobs, readBlobs } from '../../../git/blobs.js';
import { parentsOf } from '../../../git/paths.js';
import { filteredNames, sidesOf } from '../change/changed-files.js';
import { withinReadBudget } from '../change/read-budget.js';
import type { Change } from '../change/with-change.js';
import { treeFileFinder, type TreeFile } from './tree-files.js';

export const REVIEW_FILE = 'REVIEW.md';
/** Of each list, the first that a folder has. */
const RULE_FILES = [
  [REVIEW_FILE],
  ['AGENTS.override.md', 'AGENTS.md'],
  ['CLAUDE.md'],
  ['.claude/CLAUDE.md'],
  ['GEMINI.md'],
];
/** As in Claude Code. */
const MAX_IMPORT_DEPTH = 5;
const MAX_IMPORTS = 200;

/** Paths are from the repository's top, which is itself the empty path. */
export interface RuleFile {
  path: string;
  /** The folders whose files it covers. */
  folders: string[];
  /** Not redacted. Absent if it is too large to read, or is not in this clone. */
  text?: string;
}

export interface FoundRules {
  files: RuleFile[];
  /** Denied to a reviewer, under a git filter, or named as a file of secrets. */
  withheld: string[];
}

/** Each test takes a path from the repository's top. */
export interface RuleAccess {
  isAllowed: (path: string) => boolean;
  isDenied: (path: string) => boolean;
}

interface ReachedFile extends TreeFile {
  /** The name by which it was reached. */
  named: string;
  folder: string;
}

/** The files of rules that cover the changed files, and what they import, as they are in the base of the change. */
export async function findRules(change: Change, { isAllowed, isDenied }: RuleAccess): Promise<FoundRules> {
  const { git, base, prefix } = change;
  const find = await treeFileFinder(git, base);
  const firstOf = async (paths: string[], folder: string): Promise<ReachedFile[]> => {
    for (const named of paths) {
      const file = await find(named);
      if (file) return [{ ...file, named, folder }];
    }
    return [];
  };

  const reviewed = change.files.filter(({ isExcluded }) => !isExcluded);
  const folders = new Set(['', ...reviewed.flatMap(sidesOf).flatMap(({ name }) => parentsOf(prefix + name))]);
  let level: ReachedFile[] = [];
  for (const folder of [...folders].sort())
    for (const names of RULE_FILES) {
      const paths = names.map((name) => posix.join(folder, name));
      level.push(...(await firstOf(paths, folder)));
    }

  // By content, so that a copy of a file or a link to it is given once.
  const files = new Map<string, RuleFile>();
  const withheld = new Set<string>();
  const visited = new Set<string>();
  let importsLeft = MAX_IMPORTS;
  for (let depth = 0; depth <= MAX_IMPORT_DEPTH && level.length > 0; depth++) {
    const allowed = level.filter(({ named, path }) => isAllowed(named) && isAllowed(path));
    const filtered = await filteredNames(git, '', [...new Set(allowed.map(({ path }) => path))], [base]);
    const isClosed = (path: string): boolean => isDenied(path) || holdsSecrets(path) || filtered.has(path);
    for (const { named, path } of allowed) if (isClosed(named) || isClosed(path)) withheld.add(named);
    const open = allowed.filter(({ named }) => !withheld.has(named));
    const blobs = [...(await findBlobs(git, [...new Set(open.map(({ id }) => id))])).values()];
    const texts = await readBlobs(
      git,
      withinReadBudget(blobs, ({ size }) => [size]),
    );

    level = [];
    for (const { id, named, path, folder } of open) {
      const text = texts.get(id);
      if (visited.has(`${folder}\0${path}`) || text?.includes('\0') || text?.trim() === '') continue;
      visited.add(`${folder}\0${path}`);
      const file = files.get(id) ?? { path: named, folders: [], text };
      files.set(id, { ...file, folders: [...new Set([...file.folders, folder])] });
      for (const target of importsOf(text ?? '')) {
        const found = importsLeft > 0 ? await firstOf([posix.join(posix.dirname(path), target)], folder) : [];
        importsLeft -= found.length;
        level.push(...found);
      }
    }
  }
  return { files: [...files.values()], withheld: [...withheld] };
}

/** The relative paths that `text` imports as `@path`. In code, that is no import. */
function importsOf(text: string): string[] {
  const prose = text.replace(/```[^]*?(?:```|$)|`[^`\n]*`/g, ' ');
  const paths = [...prose.matchAll(/(?<!\S)@([^\s/~]\S{0,300})/g)].map(([, path = '']) => path);
  return [...new Set(paths.map((path) => path.replace(/#.*|[.,;:!?)]+$/, '')))].slice(0, MAX_IMPORTS);
}
