import { isUtf8 } from 'node:buffer';
import type { Git } from '../../../git/run-git.js';
import type { ChangedFile } from './changed-files.js';
import { diffByNumber } from './diff-by-number.js';

export interface FileDiff {
  text: string;
  /** Some of its bytes are not UTF-8, and `text` has U+FFFD for them. */
  isGarbled: boolean;
  /** It is a notebook that changed, though none of its cells' source did. */
  onlyOutputs?: boolean;
}

/** The unified diff of each file. */
export async function diffFiles(git: Git, files: readonly ChangedFile[]): Promise<Map<ChangedFile, FileDiff>> {
  const [before, after] = [files.map((file) => file.before), files.map((file) => file.after)];
  const hunks = await diffByNumber(git, before, after, ['--unified=5', '--ignore-submodules=none']);
  return new Map(
    files.map((file, index) => {
      const bytes = hunks.get(index) ?? Buffer.alloc(0);
      return [file, { text: `${header(file, hunks.has(index))}${bytes.toString()}\n`, isGarbled: !isUtf8(bytes) }];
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
