import { join } from 'node:path';
import { readJson, writePrivateFile } from '../../common/files.js';
import { asObject } from '../../common/json.js';
import { realPath } from '../../common/paths.js';
import type { TreeDiff } from '../../git/tree-diff.js';

/** A worktree whose patch has been neither applied nor discarded. */
export interface Worktree {
  version: 1;
  /** The id of the run that made it. */
  id: string;
  /** The user's repository, and the directory in it that the agent was given. */
  root: string;
  cwd: string;
  /** Tree ids in the scratch git directory: the state it began with, and the one after the last run. */
  base: string;
  tip?: string;
  lastRunId: string;
  /** Ignored paths that were copied in, relative to `root`. They are never part of the patch. */
  included: string[];
  /** The commit that the user had checked out, if there was one. */
  head?: string;
  /** Files that its runs changed and that can run outside the sandbox, relative to `cwd`. */
  executedLater?: string[];
  /** The run that left `tip`, and what the patch in its record holds. */
  saved?: { runId: string } & Omit<TreeDiff, 'patch'>;
}

export interface WorktreePaths {
  folder: string;
  /** The checkout. The agent can write nowhere else in `folder`. */
  tree: string;
  gitDir: string;
  description: string;
}

export function worktreePaths(stateDir: string, id: string): WorktreePaths {
  const folder = join(realPath(stateDir) ?? stateDir, 'worktrees', id);
  // Git names a worktree's registration after its last path segment.
  return {
    folder,
    tree: join(folder, `hub-${id}`),
    gitDir: join(folder, 'git'),
    description: join(folder, 'worktree.json'),
  };
}

export function readWorktree(stateDir: string, id: string): Worktree | undefined {
  const worktree = asObject(readJson(worktreePaths(stateDir, id).description));
  return worktree.version === 1 ? (worktree as unknown as Worktree) : undefined;
}

export function saveWorktree(stateDir: string, worktree: Worktree): void {
  writePrivateFile(worktreePaths(stateDir, worktree.id).description, JSON.stringify(worktree));
}
