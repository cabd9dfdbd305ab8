import { SUBMODULE_MODE } from '../../../git/modes.js';
import type { Git } from '../../../git/run-git.js';

/** One side of each file, or undefined where the file does not exist on that side. */
type Sides = readonly ({ id: string; mode?: string } | undefined)[];

/**
 * The hunks of each pair that has any, by its index. Git is handed two flat trees with numbers for names, so no name
 * goes on a command line, no other file can match one, and no attribute in the repository can hide a file's text.
 */
export async function diffByNumber(
  git: Git,
  before: Sides,
  after: Sides,
  options: readonly string[],
): Promise<Map<number, Buffer>> {
  const treeOf = async (sides: Sides): Promise<string> => {
    const entries = sides.map((side, index) => {
      const type = side?.mode === SUBMODULE_MODE ? `${SUBMODULE_MODE} commit` : '100644 blob';
      return side ? `${type} ${side.id}\t${index}\n` : '';
    });
    return (await git(['mktree', '--missing'], { input: entries.join('') })).stdout.trim();
  };
  const trees = [await treeOf(before), await treeOf(after)];
  const { stdoutBytes } = await git(['diff-tree', '--patch', '--text', '--no-renames', ...options, ...trees]);

  const hunks = new Map<number, string>();
  // latin1 carries any bytes through unchanged.
  for (const section of `\n${stdoutBytes.toString('latin1')}`.slice(0, -1).split('\ndiff --git a/').slice(1)) {
    const [index, start] = [parseInt(section), section.indexOf('\n@@')];
    // A file that becomes a submodule has two sections.
    if (start >= 0) hunks.set(index, (hunks.get(index) ?? '') + section.slice(start));
  }
  return new Map([...hunks].map(([index, text]) => [index, Buffer.from(text, 'latin1')]));
}
