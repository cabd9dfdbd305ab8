import { createHash, createHmac } from 'node:crypto';
import { lstatSync, writeFileSync, type BigIntStats } from 'node:fs';
import { join } from 'node:path';
import { objectFormatOf } from './blobs.js';
import { findFiltered, readCleanFilters } from './filter-attribute.js';
import { EXECUTABLE_MODE, PLAIN_MODE } from './modes.js';
import { pathspec, type Git } from './run-git.js';
import { digestFile, isGitCrypt, matchesForm, readStoredBlobs, type StoredBlob } from './stored-forms.js';

// What a clean filter would store is unknown without running it, and the file's own text may be what the filter keeps
// secret. So a snapshot keeps the stored blob of a file that has not changed, and takes a substitute for one that has.
// Paths are relative to the root, and in latin1.

/** A file that git does not know to be as the index has it. A new one has no `id`, and a deleted one no `mode`. */
export interface DirtyFile {
  path: string;
  id?: string;
  indexMode?: string;
  mode?: string;
}

export interface DirtyFiles {
  within: readonly string[];
  tracked: readonly DirtyFile[];
  listUntracked: () => Promise<string[]>;
  onUndecided?: (path: string) => void;
}

export interface FilteredFiles {
  /** Git must not read these. */
  paths: Set<string>;
  /** What `update-index --index-info` gets in their place. */
  entries: string[];
}

interface WorkingFile extends DirtyFile {
  file: Buffer;
  stats: BigIntStats;
  mode: string;
}

/** What the index noted of a file in the working tree when git last read it. A size of 0 can mean "unknown". */
interface StatData {
  size: number;
  times: string;
}

const SUBSTITUTE_TEXT = 'This file is under a git filter, so its content is left out. It has changed, or may have.';
const STAT_DATA = /([^\0]*)\0 {2}ctime: (\d+:\d+)\n {2}mtime: (\d+:\d+)\n.*\n.*\n {2}size: (\d+)\t.*\n/gy;

export async function compareFilteredFiles(git: Git, files: DirtyFiles): Promise<FilteredFiles> {
  const { tracked, onUndecided } = files;
  const result: FilteredFiles = { paths: new Set(), entries: [] };
  const filters = await readCleanFilters(git);
  if (filters.names.size === 0) return result;
  const dirty: DirtyFile[] = [...tracked, ...(await files.listUntracked()).map((path) => ({ path }))];
  const filtered = await findFiltered(
    git,
    filters,
    dirty.map(({ path }) => path),
    'latin1',
  );
  const cryptFilter = [...filters.names].find(isGitCrypt);
  if (filtered.size === 0 && (cryptFilter === undefined || tracked.length === 0)) return result;

  const { root, scratchDirectory, gitDir } = filters;
  const statData = await readStatData(git, files.within);
  // `git mv` can take an encrypted blob to a name that no attribute covers.
  const ids = tracked.flatMap(({ path, id }) => (id && (cryptFilter ?? filtered.has(path)) ? id : []));
  const blobs = await readStoredBlobs(git, ids, cryptFilter !== undefined);
  const deletedBySize = new Map<number | undefined, DirtyFile[]>();
  for (const each of tracked.filter(({ path, mode }) => mode === undefined && filtered.has(path))) {
    const size = blobs.get(each.id ?? '')?.form?.size;
    if (size) deletedBySize.set(size, [...(deletedBySize.get(size) ?? []), each]);
  }
  const isMadeFrom = ({ id = '', path }: DirtyFile, { file, stats }: WorkingFile): Promise<boolean | undefined> =>
    matchesForm(blobs.get(id)?.form, file, Number(stats.size), { gitDir, filter: filtered.get(path) ?? cryptFilter });

  const storedIdOf = async (working: WorkingFile): Promise<string | undefined> => {
    const { path, id, stats } = working;
    if (id === undefined) {
      for (const old of deletedBySize.get(Number(stats.size)) ?? []) if (await isMadeFrom(old, working)) return old.id;
      return undefined;
    }
    if (await isStoredAsItIs(working, blobs.get(id))) return id;
    const isSame = (await isMadeFrom(working, working)) ?? matchesStatData(stats, statData.get(path));
    if (isSame === undefined) onUndecided?.(Buffer.from(path, 'latin1').toString());
    return (isSame ?? onUndecided !== undefined) ? id : undefined;
  };

  const changed: WorkingFile[] = [];
  for (const working of dirty.flatMap((each) => inWorkingTree(root, each) ?? [])) {
    const { path, id, mode, indexMode } = working;
    const isFiltered = filtered.has(path) || blobs.get(id ?? '')?.form?.kind === 'git-crypt';
    // A new file outside every filter may be a filtered one that was moved.
    const storedId = isFiltered || id === undefined ? await storedIdOf(working) : undefined;
    if (!isFiltered && storedId === undefined) continue;
    result.paths.add(path);
    if (storedId === undefined) changed.push(working);
    else if (storedId !== id || mode !== indexMode) result.entries.push(`${mode} ${storedId}\t${path}`);
  }
  const substitutes = await writeSubstitutes(git, changed, scratchDirectory);
  return { ...result, entries: [...result.entries, ...substitutes] };
}

/** Undefined for anything but a plain file, since no filter reads a link or a folder. */
function inWorkingTree(root: string, dirty: DirtyFile): WorkingFile | undefined {
  if (dirty.id !== undefined && dirty.mode === undefined) return undefined;
  const file = Buffer.concat([Buffer.from(`${root}/`), Buffer.from(dirty.path, 'latin1')]);
  const stats = lstatSync(file, { bigint: true, throwIfNoEntry: false });
  if (!stats?.isFile()) return undefined;
  return { ...dirty, file, stats, mode: dirty.mode ?? (stats.mode & 0o100n ? EXECUTABLE_MODE : PLAIN_MODE) };
}

async function readStatData(git: Git, within: readonly string[]): Promise<Map<string, StatData>> {
  const listing = (await git(['ls-files', '-z', '--debug', ...pathspec(within)])).stdoutBytes.toString('latin1');
  const statData = new Map<string, StatData>();
  for (const [, path = '', ctime, mtime, size] of listing.matchAll(STAT_DATA))
    statData.set(path, { size: Number(size), times: `${ctime} ${mtime}` });
  return statData;
}

/** Git too takes a file of another size as changed, without asking the filter. Undefined if only the times differ. */
function matchesStatData({ size, ctimeNs, mtimeNs }: BigIntStats, noted?: StatData): boolean | undefined {
  if (noted?.size && noted.size !== Number(size % 2n ** 32n)) return false;
  const times = [ctimeNs, mtimeNs].map((time) => `${time / 1_000_000_000n}:${time % 1_000_000_000n}`).join(' ');
  return noted?.times === times || undefined;
}

/** True of a notebook that has no outputs, a locked git-crypt file and an LFS file that was never fetched. */
async function isStoredAsItIs({ file, stats, id = '' }: WorkingFile, blob?: StoredBlob): Promise<boolean> {
  if (blob?.size !== Number(stats.size)) return false;
  return id === (await digestFile(file, createHash(objectFormatOf(id)).update(`blob ${blob.size}\0`)));
}

async function writeSubstitutes(git: Git, files: WorkingFile[], scratchDirectory: string): Promise<string[]> {
  if (files.length === 0) return [];
  const names: string[] = [];
  for (const { file } of files) {
    // The checksum lets a later snapshot tell one edit from the next. Its key keeps a short secret from being guessed.
    const checksum = await digestFile(file, createHmac('sha256', scratchDirectory));
    const name = join(scratchDirectory, `substitute-${names.length}`);
    writeFileSync(name, `${SUBSTITUTE_TEXT}\n${checksum}\n`);
    names.push(name);
  }
  const input = `${names.join('\n')}\n`;
  const ids = (await git(['hash-object', '-w', '--no-filters', '--stdin-paths'], { input })).stdout.split('\n');
  return files.map(({ mode, path }, index) => `${mode} ${ids[index]}\t${path}`);
}
