import * as z from 'zod';
import { parentsOf } from '../../git/paths.js';
import { childrenOf, displayPath, firstNonFolder, lstatBelow, type BytePath } from '../byte-path.js';
import { FileVersion } from '../edits.js';
import type { Clash } from './conflict.js';
import type { MergedEdit, PresentFile } from './merge.js';

const MkdirStep = z.object({ type: z.literal('mkdir'), path: z.string(), permissions: z.number().optional() });
/** The emptied folder is only moved aside until the end, because making it again would need free space. */
const RmdirStep = z.object({ type: z.literal('rmdir'), path: z.string(), backup: z.string() });
export type FolderStep = z.infer<typeof MkdirStep | typeof RmdirStep>;

const StoredFileStep = z.object({
  type: z.literal('file'),
  path: z.string(),
  /** What is at `path` before the step, and what is there after it. */
  before: FileVersion.optional(),
  after: FileVersion.optional(),
  /** Where the new file waits, and where the old one is kept until the end. Both are on the disk of `path`. */
  staged: z.string(),
  backup: z.string(),
});
export type StoredFileStep = z.infer<typeof StoredFileStep>;

export const StoredStep = z.discriminatedUnion('type', [MkdirStep, RmdirStep, StoredFileStep]);

export interface FileStep extends StoredFileStep {
  before?: PresentFile;
  /** The user's file that `after` derives from, whose owner it keeps. */
  source?: PresentFile;
}

export type Step = FolderStep | FileStep;

export interface StepOptions {
  cwd: string;
  /** Makes the names of staged files and backups unique. */
  token: string;
  /** For folders that come back in an undo. */
  folderPermissions: ReadonlyMap<BytePath, number>;
}

/** Orders the steps so that a file is deleted only after its successor is there, unless it stands in that one's way. */
export function planSteps(edits: readonly MergedEdit[], options: StepOptions): { steps: Step[]; clashes: Clash[] } {
  const { cwd, token, folderPermissions } = options;
  const deleted = new Map<BytePath, PresentFile>();
  for (const { before, after } of edits) if (before && before.path !== after?.path) deleted.set(before.path, before);
  const created = new Set(
    edits.flatMap(({ before, after }) => (after && after.path !== before?.path ? after.path : [])),
  );

  let count = 0;
  /** A new name in the nearest folder above `path` that exists both before and after the steps. */
  const spareName = (path: BytePath): BytePath => {
    const unusable = firstNonFolder(cwd, path);
    const parents = parentsOf(path);
    const firstUnusable = parents.findIndex((parent) => parent === unusable || created.has(parent));
    const folder = (firstUnusable < 0 ? parents : parents.slice(0, firstUnusable)).at(-1);
    return `${folder === undefined ? '' : `${folder}/`}.hub-${token}-${count++}`;
  };
  const fileStep = (path: BytePath, fields: Pick<FileStep, 'before' | 'after' | 'source'>): FileStep => {
    const name = spareName(path);
    return { type: 'file', path, ...fields, staged: `${name}.new`, backup: `${name}.old` };
  };

  const clearing: Step[] = [];
  /** Adds the steps that free `path`, and returns what prevents that, if anything. */
  const clear = (path: BytePath): BytePath | undefined => {
    const before = deleted.get(path);
    if (before) {
      clearing.push(fileStep(path, { before }));
      deleted.delete(path);
      return undefined;
    }
    const stats = lstatBelow(cwd, path);
    if (!stats) return undefined;
    if (!stats.isDirectory()) return path;
    const obstacle = childrenOf(cwd, path)
      .map(clear)
      .find((child) => child !== undefined);
    clearing.push({ type: 'rmdir', path, backup: `${spareName(path)}.old` });
    return obstacle;
  };

  const clashes: Clash[] = [];
  const newFolders = new Set<BytePath>();
  const obstacles = new Map<BytePath, BytePath | undefined>();
  for (const path of created) {
    const first = firstNonFolder(cwd, path) ?? path;
    if (!obstacles.has(first)) obstacles.set(first, clear(first));
    const obstacle = obstacles.get(first);
    if (obstacle !== undefined) clashes.push({ path, reason: `${displayPath(obstacle)} is in the way` });
    for (const parent of parentsOf(path)) if (parent.length >= first.length) newFolders.add(parent);
  }

  const steps: Step[] = [
    ...clearing,
    ...[...newFolders].map((path): Step => ({ type: 'mkdir', path, permissions: folderPermissions.get(path) })),
    ...edits.flatMap(({ before: source, after }) =>
      after ? fileStep(after.path, { before: created.has(after.path) ? undefined : source, after, source }) : [],
    ),
    ...[...deleted].map(([path, before]) => fileStep(path, { before })),
  ];
  return { steps, clashes };
}
