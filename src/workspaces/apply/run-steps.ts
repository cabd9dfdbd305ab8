import {
  chmodSync,
  constants,
  copyFileSync,
  createReadStream,
  createWriteStream,
  lchownSync,
  linkSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  symlinkSync,
  type BigIntStats,
} from 'node:fs';
import { open } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { mapInBatches } from '../../common/batches.js';
import { HubError, messageOf } from '../../common/errors.js';
import { parentsOf } from '../../git/paths.js';
import { absolutePath, childrenOf, displayPath, firstNonFolder, lstatBelow, type BytePath } from '../byte-path.js';
import { conflictError } from './conflict.js';
import { contentId, type Checkout } from './contents.js';
import type { PresentFile } from './merge.js';
import type { FileStep, Step } from './steps.js';

/** Puts the new files in place. All that needs free space is written before the first of the user's files is touched. */
export async function runSteps(checkout: Checkout, steps: readonly Step[]): Promise<void> {
  const { cwd } = checkout;
  const files = steps.filter((step) => step.type === 'file');
  await mapInBatches(files, (step) => withPathInErrors(step, () => stage(checkout, step)));
  // One after the other, and with no pause, so that the checkout is half changed for as short a time as can be.
  for (const step of steps) await withPathInErrors(step, () => runStep(cwd, step));
  await mapInBatches(files, (step) => withPathInErrors(step, () => assertBackupIsWhatWasMerged(cwd, step)));
  await mapInBatches([...new Set(steps.map(({ path }) => parentsOf(path).at(-1) ?? ''))], (folder) =>
    flushFolder(cwd, folder),
  );
}

/** A system error names the staged file, which means nothing to the user. */
async function withPathInErrors({ path }: Step, action: () => Promise<void> | void): Promise<void> {
  try {
    await action();
  } catch (error) {
    if (error instanceof HubError) throw error;
    throw new Error(`Cannot change ${displayPath(path)}: ${messageOf(error).replace(/, \w+ '[^]*$/, '')}`, {
      cause: error,
    });
  }
}

async function stage({ cwd, contents }: Checkout, { path, after, source, staged }: FileStep): Promise<void> {
  if (!after) return;
  if (firstNonFolder(cwd, staged) !== undefined) throw changedMeanwhile(path);
  const [content, file] = [contents.fileOf(after.id), absolutePath(cwd, staged)];
  if (after.link) symlinkSync(readFileSync(content), file);
  else {
    const mode = after.permissions ?? (after.executable ? 0o777 : 0o666);
    await pipeline(createReadStream(content), createWriteStream(file, { flags: 'wx', mode, flush: true }));
  }
  if (source) keepOwner(file, source);
  if (!after.link && after.permissions !== undefined) chmodSync(file, after.permissions);
}

function keepOwner(file: Buffer, { stats }: PresentFile): void {
  try {
    lchownSync(file, process.getuid?.() === 0 ? Number(stats.uid) : -1, Number(stats.gid));
  } catch {
    // The user is not in that group, or the file system has no owners.
  }
}

function runStep(cwd: string, step: Step): void {
  if (firstNonFolder(cwd, step.path) !== undefined) throw changedMeanwhile(step.path);
  if (step.type === 'file') swapFile(cwd, step);
  else if (step.type === 'mkdir') {
    mkdirSync(absolutePath(cwd, step.path), { mode: step.permissions });
    // The umask narrows the mode of a new folder.
    if (step.permissions !== undefined) chmodSync(absolutePath(cwd, step.path), step.permissions);
  } else {
    renameSync(absolutePath(cwd, step.path), absolutePath(cwd, step.backup));
    if (childrenOf(cwd, step.backup).length > 0) throw changedMeanwhile(step.path);
  }
}

function swapFile(cwd: string, { path, before, after, staged, backup }: FileStep): void {
  const [file, backupFile] = [absolutePath(cwd, path), absolutePath(cwd, backup)];
  const assertUnchanged = (): void => {
    if (stampOf(lstatBelow(cwd, path)) !== stampOf(before?.stats)) throw changedMeanwhile(path);
  };
  assertUnchanged();
  if (!after) return renameSync(file, backupFile);
  if (before) {
    backUp(before, file, backupFile);
    assertUnchanged();
  }
  renameSync(absolutePath(cwd, staged), file);
}

/** A hard link takes no space, and still receives a write that races with the swap. */
function backUp({ link }: PresentFile, file: Buffer, backup: Buffer): void {
  // On macOS a hard link would follow the symlink.
  if (link) return symlinkSync(readlinkSync(file, 'buffer'), backup);
  try {
    linkSync(file, backup);
  } catch {
    // FAT has no hard links, and Linux refuses one to another user's file.
    copyFileSync(file, backup, constants.COPYFILE_EXCL);
  }
}

/** Catches a write that came too soon after the merge's read for the file's times to show it. */
async function assertBackupIsWhatWasMerged(cwd: string, { path, before, backup }: FileStep): Promise<void> {
  if (before && (await contentId(absolutePath(cwd, backup), before.id)) !== before.id) throw changedMeanwhile(path);
}

/** After a power cut, a committed journal must not outlive the renames that it stands for. */
async function flushFolder(cwd: string, folder: BytePath): Promise<void> {
  try {
    const handle = await open(absolutePath(cwd, folder));
    await handle.sync().finally(() => handle.close());
  } catch {
    // Windows and some network file systems cannot flush a folder.
  }
}

function stampOf(stats: BigIntStats | undefined): string | undefined {
  return stats && [stats.ino, stats.mode, stats.size, stats.mtimeNs].join();
}

function changedMeanwhile(path: BytePath): HubError {
  return conflictError([{ path, reason: 'changed while the patch was being put in place' }]);
}
