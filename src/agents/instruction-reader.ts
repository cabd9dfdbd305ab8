import { existsSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { readText } from '../common/files.js';
import { expandHome, realPath, toPosix } from '../common/paths.js';
import { holdsSecrets } from '../common/secret-files.js';
import {
  MAX_FILE_KB,
  MAX_FILES,
  MAX_IMPORT_DEPTH,
  MAX_TOTAL_KB,
  type Omission,
  type OmissionReason,
} from './instruction-limits.js';
import { checkoutPath, type ProjectRoots } from './project.js';

/** Decides by a file's real path whether the model gets it. `excluded` is for one that the CLI skips by hand too. */
export type ReadCheck = (realPath: string) => 'allowed' | 'excluded' | OmissionReason;

export interface InstructionReader {
  /** A file of instructions under a heading, or nothing if it is missing, left out or already read. */
  read(file: string, check: ReadCheck): string[];
  /** The files that exist and were left out so far, by their paths in the checkout. */
  omissions(): Omission[];
}

/** How a CLI reads a file of instructions. */
export interface InstructionSyntax {
  /** Matches an import, or text in which nothing is imported. The group `path` is what an import names. */
  imports?: RegExp;
  /** What the CLI makes of a file's text before it looks for imports. */
  clean?: (text: string) => string;
}

/** Makes the reader for one run, whose files share the limits. Imports are replaced by their text. */
export function createInstructionReader(
  project: ProjectRoots,
  { imports, clean = (text) => text }: InstructionSyntax = {},
): InstructionReader {
  const seen = new Set<string>();
  const omitted = new Map<string, Omission>();
  let bytesLeft = MAX_TOTAL_KB * 1024;

  function passedLimit(bytes: number, depth: number): OmissionReason | undefined {
    if (bytes > MAX_FILE_KB * 1024) return 'file_size';
    if (depth > MAX_IMPORT_DEPTH) return 'import_depth';
    if (seen.size >= MAX_FILES) return 'file_count';
    return bytes > bytesLeft ? 'total_size' : undefined;
  }

  function textOf(path: string, check: ReadCheck, depth: number): string | undefined {
    const real = realPath(path);
    if (real === undefined || seen.has(real)) return undefined;
    const decision = check(real);
    const stats = statSync(real, { throwIfNoEntry: false });
    if (decision === 'excluded' || !stats?.isFile()) return undefined;
    const reason = decision === 'allowed' ? passedLimit(stats.size, depth) : decision;
    if (reason !== undefined) {
      if (!omitted.has(real)) omitted.set(real, { name: checkoutPath(project, path), reason });
      return undefined;
    }
    // A file that one import could not reach may be allowed by way of another.
    omitted.delete(real);
    seen.add(real);
    bytesLeft -= stats.size;
    const text = clean(readText(real) ?? '');
    if (!imports) return text;
    return text.replace(imports, (whole, ...rest: unknown[]) => {
      const named = (rest.at(-1) as { path?: string }).path?.replaceAll('\\ ', ' ');
      return named === undefined ? whole : (textOf(importedPath(project, path, named), check, depth + 1) ?? whole);
    });
  }

  return {
    read(file, check) {
      const text = textOf(file, check, 0)?.trim();
      return text ? [`--- Instructions from ${file} ---\n${text}`] : [];
    },
    omissions: () => [...omitted.values()],
  };
}

export function isSecretOrInGit(path: string): boolean {
  return holdsSecrets(toPosix(path)) || /\/\.git\//i.test(toPosix(path));
}

/** A worktree lacks what git ignores and what lies around the checkout, so such an import is looked for from there. */
function importedPath(project: ProjectRoots, importer: string, named: string): string {
  const from = (file: string): string => resolve(dirname(file), expandHome(named));
  return existsSync(from(importer)) ? from(importer) : from(checkoutPath(project, importer));
}
