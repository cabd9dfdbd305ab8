import { isUtf8 } from 'node:buffer';
import type { Git } from '../../../git/run-git.js';
import { SUBMODULE_MODE, type ChangedFile } from './changed-files.js';

export interface FileDiff {
  text: string;
  /** Some of its bytes are not UTF-8, and `text` has U+FFFD for them. */
  isGarbled: boolean;
  /** It is a notebook that changed, though none of its cells' source did. */
  onlyOutputs?: boolean;
}

/**
 * The unified diff of each file. Git is handed the files as two flat trees with numbers for names, so no name goes on
 * a command line, no other file can match one, and no attribute in the repository can hide a file's text.
 */
export async function diffFiles(git: Git, files: readonly ChangedFile[]): Promise<Map<ChangedFile, FileDiff>> {
  const treeOf = async (which: 'before' | 'after'): Promise<string> => {
    const entries = files.map(({ [which]: side }, index) => {
      const type = side?.mode === SUBMODULE_MODE ? `${SUBMODULE_MODE} commit` : '100644 blob';
      return side ? `${type} ${side.id}\t${index}\n` : '';
    });
    return (await git(['mktree', '--missing'], { input: entries.join('') })).stdout.trim();
  };
  const trees = [await treeOf('before'), await treeOf('after')];
  const { stdoutBytes } = await git([
    'diff-tree',
    '--patch',
    '--text',
    '--unified=5',
    '--ignore-submodules=none',
    ...trees,
  ]);

  const hunks: string[] = [];
  // latin1 carries any bytes through unchanged.
  for (const section of `\n${stdoutBytes.toString('latin1')}`.slice(0, -1).split('\ndiff --git a/').slice(1)) {
    const [index, start] = [parseInt(section), section.indexOf('\n@@')];
    // A file that becomes a submodule has two sections.
    if (start >= 0) hunks[index] = (hunks[index] ?? '') + section.slice(start);
  }
  return new Map(
    files.map((file, index) => {
      const bytes = Buffer.from(hunks[index] ?? '', 'latin1');
      return [file, { text: `${header(file, index in hunks)}${bytes.toString()}\n`, isGarbled: !isUtf8(bytes) }];
    }),
  );
}

function header({ name, before, after }: ChangedFile, hasHunks: boolean): string {
  const [from, to] = [quoteName(`a/${before?.name ?? name}`), quoteName(`b/${name}`)];
  const lines = [`diff --git ${from} ${to}`];
  if (before && after) {
    if (before.mode !== after.mode) lines.push(`old mode ${before.mode}`, `new mode ${after.mode}`);
    if (before.name !== name) lines.push(`rename from ${quoteName(before.name)}`, `rename to ${quoteName(name)}`);
  } else lines.push(after ? `new file mode ${after.mode}` : `deleted file mode ${before?.mode ?? ''}`);
  if (hasHunks) lines.push(`--- ${before ? from : '/dev/null'}`, `+++ ${after ? to : '/dev/null'}`);
  return lines.join('\n');
}

/** A line break in a file's name must not start a line of its own. */
export function quoteName(name: string): string {
  return /[\p{Cc}"]/u.test(name) ? JSON.stringify(name) : name;
}
