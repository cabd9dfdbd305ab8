import { posix } from 'node:path';
import type { Git } from '../../../git/run-git.js';
import { pathOf, type Edit, type FileVersion } from '../../../workspaces/edits.js';
import { isProse, withoutComments } from '../examine/comments.js';
import type { Finding } from '../types.js';

/** Why a test could fail without `fix` and pass with it, whether or not the finding is true. */
export async function flawOfFix(
  git: Git,
  fix: Edit[],
  testDiff: string,
  { quote }: Finding,
): Promise<string | undefined> {
  const imports = testDiff.split('\n').filter((line) => /^\+.*\b(?:require|import|from|use|include)\b/.test(line));
  const imported = new Set(imports.flatMap((line) => line.split(/[^\w-]+/)));
  // The finding may be that this very file is missing.
  const isNewImport = (name: string): boolean => imported.has(name) && !quote.includes(name);
  const added = fix.find((edit) => !edit.before && isNewImport(posix.parse(pathOf(edit)).name));
  if (added) return `adds ${pathOf(added)}, which its test imports, so the test fails merely for the lack of it`;

  for (const edit of fix) {
    const { before, after } = edit;
    // A text file can be a template or data, which a test may well see.
    if (isProse(pathOf(edit)) || !before || !after || before.executable !== after.executable) return undefined;
    const codeOf = async ({ id }: FileVersion): Promise<string> => {
      const lines = withoutComments(pathOf(edit), (await git(['cat-file', 'blob', id])).stdout.split('\n'));
      return lines
        .map((line) => line.trimEnd())
        .filter(Boolean)
        .join('\n');
    };
    if ((await codeOf(before)) !== (await codeOf(after))) return undefined;
  }
  return 'changes only comments';
}
