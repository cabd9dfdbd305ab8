import { existsSync, renameSync, rmdirSync, unlinkSync } from 'node:fs';
import { messageOf } from '../../common/errors.js';
import { removePath } from '../../process/cleanup.js';
import { absolutePath, displayPath, firstNonFolder, lstatBelow, type BytePath } from '../byte-path.js';
import { contentId } from './contents.js';
import { removeJournal, type ApplyJournal } from './journal.js';
import type { FolderStep, StoredFileStep } from './steps.js';

// Both ways to close a journal go by what is on the disk, so either can be interrupted and begun again.

export interface Rollback {
  /** Files that someone edited halfway through. Their edit stays, and the old content lies beside it under this name. */
  keptCopies: string[];
  /** What could not be put back, with the cause. The journal then stays open. */
  failures: string[];
}

/** Takes back whichever steps were done. Files go back by rename, which needs no free space. */
export async function rollBack(stateDir: string, { id, cwd, steps }: ApplyJournal): Promise<Rollback> {
  const rollback: Rollback = { keptCopies: [], failures: [] };
  for (const step of steps.toReversed()) {
    try {
      if (step.type !== 'file') rollBackFolder(cwd, step);
      else rollback.keptCopies.push(...(await rollBackFile(cwd, step, id)));
    } catch (error) {
      rollback.failures.push(`${displayPath(step.path)} (${messageOf(error)})`);
    }
  }
  if (rollback.failures.length === 0) removeJournal(stateDir, id, 'open');
  return rollback;
}

async function rollBackFile(cwd: string, step: StoredFileStep, id: string): Promise<string[]> {
  const { path, after, staged, backup } = step;
  const exists = (file: BytePath): boolean => lstatBelow(cwd, file) !== undefined;
  if (exists(staged)) {
    // The backup goes first, because one without a staged file means that the step was done.
    for (const file of [backup, staged]) removeFile(cwd, file);
    return [];
  }
  if (step.before && !exists(backup)) return [];

  const stats = lstatBelow(cwd, path);
  const isContent = stats?.isFile() === true || stats?.isSymbolicLink() === true;
  const isOurs = after && isContent && (await contentId(absolutePath(cwd, path), after.id)) === after.id;
  if (!step.before) {
    if (isOurs) removeFile(cwd, path);
    return [];
  }
  if (firstNonFolder(cwd, path) !== undefined)
    throw new Error(`its folder is gone, so it is kept as ${displayPath(backup)}`);
  const target = isOurs || !stats ? path : `${path}.before-${id}`;
  renameSync(absolutePath(cwd, backup), absolutePath(cwd, target));
  return target === path ? [] : [displayPath(target)];
}

function rollBackFolder(cwd: string, step: FolderStep): void {
  if (step.type === 'mkdir') removeIfEmpty(cwd, step.path);
  else if (lstatBelow(cwd, step.backup)) renameSync(absolutePath(cwd, step.backup), absolutePath(cwd, step.path));
}

/** Does what is left after the commit. */
export function finishJournal(stateDir: string, { id, cwd, steps, emptiedFolders, move, remove }: ApplyJournal): void {
  for (const { from, to } of move) if (existsSync(from)) renameSync(from, to);
  for (const step of steps) {
    if (step.type === 'file') removeFile(cwd, step.backup);
    if (step.type === 'rmdir' && lstatBelow(cwd, step.backup)) rmdirSync(absolutePath(cwd, step.backup));
  }
  for (const folder of emptiedFolders) removeIfEmpty(cwd, folder);
  remove.forEach(removePath);
  removeJournal(stateDir, id, 'committed');
}

function removeFile(cwd: string, path: BytePath): void {
  if (lstatBelow(cwd, path)) unlinkSync(absolutePath(cwd, path));
}

function removeIfEmpty(cwd: string, folder: BytePath): void {
  try {
    if (lstatBelow(cwd, folder)?.isDirectory()) rmdirSync(absolutePath(cwd, folder));
  } catch {
    // The folder holds other files, or its parent is read-only.
  }
}
