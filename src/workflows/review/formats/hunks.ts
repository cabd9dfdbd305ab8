import * as z from 'zod';
import { parseRawDiff } from '../../../git/raw-diff.js';
import { joinNul, splitNul } from '../../../git/run-git.js';
import { sidesOf, type ChangedFile } from '../change/changed-files.js';
import { diffByNumber } from '../change/diff-by-number.js';
import { withinReadBudget } from '../change/read-budget.js';
import type { Change } from '../change/with-change.js';

// GitHub shows no more files than this, and takes no comment on a diff that it finds too large to show.
const MAX_FILES = 300;
const MAX_DIFF_LINES = 3000;
const MAX_DIFF_BYTES = 400_000;
/** Git's defaults, spelled out so that no config changes them. */
const GITHUB_DIFF = ['--unified=3', '--inter-hunk-context=0', '--diff-algorithm=myers', '--indent-heuristic'];

const Lines = z.object({ first: z.number(), last: z.number() });

export const FileHunks = z.object({
  /** From the repository's root. */
  path: z.string(),
  /** Each hunk's lines in the new version. Its outermost context is left off, in case GitHub's git ends it a line sooner. */
  shown: z.array(Lines),
  /** The removed lines of the old version, and the line of the new one that is nearest to where they were. */
  removed: z.array(Lines.extend({ at: z.number() })),
});
export type FileHunks = z.infer<typeof FileHunks>;

/** The hunks of a change as GitHub computes them. The reviewers' diff has more context, and only what fits the budget. */
export async function readHunks(change: Change): Promise<FileHunks[]> {
  const { git, prefix } = change;
  const sources = await sourcesInWholeChange(change);
  if (sources.size > MAX_FILES) return [];
  const binary = await markedAsBinary(change, [...sources.keys()]);
  const comparable = change.files.flatMap((file) => {
    const path = prefix + file.name;
    const isPlainFile = sidesOf(file).every(({ mode }) => mode.startsWith('100'));
    return isPlainFile && !file.withheld && !binary.has(path) && sources.has(path) ? [file] : [];
  });
  const files = withinReadBudget(comparable, (file) => sidesOf(file).map(({ size }) => size));
  const sourceOf = ({ name }: ChangedFile): string | undefined => sources.get(prefix + name);
  const before = files.map(sourceOf).map((id) => (id === undefined ? undefined : { id }));
  const after = files.map((file) => file.after);
  const diffs = await diffByNumber(git, before, after, GITHUB_DIFF);
  return files.flatMap((file, index) => {
    const diff = diffs.get(index)?.toString();
    if (diff === undefined || Buffer.byteLength(diff) > MAX_DIFF_BYTES) return [];
    if (diff.includes('\0') || diff.split('\n').length > MAX_DIFF_LINES) return [];
    const { shown, removed } = parseHunks(diff);
    // A finding in deleted code counts its line in the old version that the reviewers saw.
    return [{ path: prefix + file.name, shown, removed: sourceOf(file) === file.before?.id ? removed : [] }];
  });
}

/** The old blob of each changed path. GitHub finds renames in the whole repository, whatever part was reviewed. */
async function sourcesInWholeChange({ git, base, tree }: Change): Promise<Map<string, string | undefined>> {
  const options = ['-r', '-z', '--raw', '--find-renames', `-l${MAX_FILES}`, '--ignore-submodules=none'];
  const changes = parseRawDiff((await git(['diff-tree', ...options, base, tree])).stdout);
  return new Map(changes.map(({ status, before, after }) => [after.path, status === 'A' ? undefined : before.id]));
}

/** The paths whose diff the reviewed version's attributes turn off. It replaces the scratch index. */
async function markedAsBinary({ git, tree }: Change, paths: string[]): Promise<Set<string>> {
  await git(['read-tree', '--no-sparse-checkout', tree]);
  const { stdout } = await git(['check-attr', '--cached', '-z', '--stdin', 'diff'], { input: joinNul(paths) });
  const fields = splitNul(stdout);
  return new Set(paths.filter((_, index) => fields[index * 3 + 2] === 'unset'));
}

function parseHunks(diff: string): Omit<FileHunks, 'path'> {
  const hunks: Omit<FileHunks, 'path'> = { shown: [], removed: [] };
  for (const hunk of diff.split('\n@@ ').slice(1)) {
    const [header = '', ...lines] = hunk.split('\n');
    const [, oldStart, newStart] = /^-(\d+)\S* \+(\d+)/.exec(header) ?? [];
    // With `diff.suppressBlankEmpty`, an empty line of context has no sign.
    const signs = lines
      .map((line) => line[0] ?? ' ')
      .join('')
      .replaceAll('\\', '');
    const first = Number(newStart);
    const last = first + signs.replaceAll('-', '').length - 1;
    const shown = { first: first + Number(signs.startsWith('   ')), last: last - Number(signs.endsWith('   ')) };
    if (shown.first <= shown.last) hunks.shown.push(shown);
    let [oldLine, newLine] = [Number(oldStart), first];
    for (const run of signs.match(/-+|\++| +/g) ?? []) {
      if (run.startsWith('-'))
        hunks.removed.push({
          first: oldLine,
          last: oldLine + run.length - 1,
          at: Math.max(1, Math.min(newLine, last)),
        });
      if (!run.startsWith('+')) oldLine += run.length;
      if (!run.startsWith('-')) newLine += run.length;
    }
  }
  return hunks;
}

export function rangeWith<Range extends z.infer<typeof Lines>>(line: number, ranges: Range[] = []): Range | undefined {
  return ranges.find(({ first, last }) => first <= line && line <= last);
}
