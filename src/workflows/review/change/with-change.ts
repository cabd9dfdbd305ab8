import { cpSync, existsSync } from 'node:fs';
import path from 'node:path';
import { HubError } from '../../../common/errors.js';
import { isInside, pathsBelow, realPath, relativePosix } from '../../../common/paths.js';
import type { ProjectConfig } from '../../../config/project-config.js';
import type { Repository } from '../../../git/repository.js';
import { createGit, joinNul, splitNul, type Git, type GitCall } from '../../../git/run-git.js';
import { createScratchDirectory } from '../../../git/scratch.js';
import { snapshot, type SnapshotOptions } from '../../../git/snapshot.js';
import { withTempDirectory } from '../../../process/temp-directory.js';
import { authorizeRepository } from '../../../workspaces/authorize-repository.js';
import type { ReviewRequest, Scope } from '../types.js';
import { listChangedFiles, sidesOf, type ChangedFile } from './changed-files.js';
import { quoteName } from './file-diffs.js';
import { resolveScope } from './scope.js';

export const PATHS_HINT = 'Paths are files or folders relative to the reviewed directory, and not patterns.';
const MAX_NAMED_FILES = 20;

/** A change below one directory, frozen as git objects: later edits of the working tree don't alter it. */
export interface Change {
  scope: Scope;
  description: string;
  /** The top of the repository. */
  root: string;
  cwd: string;
  /** `cwd` within its repository: empty, or ending in a slash. */
  prefix: string;
  files: ChangedFile[];
  /** The paths that were asked for, and hold no change. */
  unchangedPaths: string[];
  /** Files under a clean filter that were written to, and that only the filter could tell from what is stored. */
  undecided: string[];
  /** Files and folders that were skipped, because this user may not read them. */
  unreadable: string[];
  /** The project's file as it is in the base of the change. */
  project?: ProjectConfig;
  /** The tree of the repository before the change. */
  base: string;
  /** The tree of the reviewed version. */
  tree: string;
  /** The commit under review, if the change is committed. */
  commit?: string;
  /** What the user should know of how the change was worked out. */
  warnings: string[];
  /** Sees those objects, and writes nothing in the repository. */
  git: Git;
}

/** Works out the change that `request` means, for as long as `use` runs. `request.cwd` is an authorized real path. */
export async function withChange<Result>(
  { cwd, scope = 'uncommitted', ref, paths = [] }: ReviewRequest,
  call: GitCall & { allowedRoots: readonly string[]; stateDir?: string },
  use: (change: Change) => Promise<Result>,
): Promise<Result> {
  const within = paths.filter((name) => name.trim() !== '').map((name) => relativePath(cwd, name));
  const repository = await authorizeRepository(call.allowedRoots, cwd, call);
  const prefix = relativePosix(repository.root, cwd).replace(/(?<=.)$/s, '/');
  const ends = await resolveScope(repository.git, scope, ref?.trim() || undefined);
  const description =
    ends.description + (within.length > 0 ? ` in ${within.map((name) => name || '.').join(', ')}` : '');

  return withTempDirectory(async (gitDir) => {
    await createScratchDirectory(gitDir, repository, 'index');
    adoptHookIndex(repository, gitDir);
    const git = createGit(repository.root, call, { gitDir });
    const leftOut = new Set(pathsBelow(repository.root, call.stateDir ? [call.stateDir] : []));
    const undecided: string[] = [];
    const wantedName = (file: string): string[] => {
      const name = file.slice(prefix.length);
      const isWanted = within.length === 0 || within.some((wanted) => !wanted || `${name}/`.startsWith(`${wanted}/`));
      return isWanted ? [name] : [];
    };
    const onUndecided = (file: string): void => void undecided.push(...wantedName(file));
    const skipped = { root: repository.root, found: new Set<string>() };
    const treeOf = async (commit: string): Promise<string> =>
      (await git(['rev-parse', `${commit}^{tree}`])).stdout.trim();
    const tree = ends.after
      ? await treeOf(ends.after)
      : await uncommittedTree(git, scope, {
          within: pathsBelow(repository.root, [cwd]),
          leftOut,
          onUndecided,
          unreadable: skipped,
        });
    const unreadable = [...skipped.found].flatMap(wantedName).sort();
    const base = ends.before ? await treeOf(ends.before) : (await git(['mktree'], { input: '' })).stdout.trim();
    const files = await listChangedFiles(git, [base, tree], prefix, within);
    if (files.length === 0)
      throw new HubError(
        'nothing_to_review',
        [`In ${cwd} there are no ${description}.`, ...notReviewedWarnings({ undecided, unreadable })].join(' '),
        within.length > 0 ? PATHS_HINT : undefined,
      );
    // From here on git outlives a cancellation, so that answers which were paid for still get checked.
    const lasting = createGit(repository.root, { env: call.env }, { gitDir });
    const names = files.flatMap(sidesOf).map(({ name }) => name);
    const unchangedPaths = within.filter(
      (wanted) => wanted && !names.some((name) => `${name}/`.startsWith(`${wanted}/`)),
    );
    return use({
      scope,
      description,
      root: repository.root,
      cwd,
      prefix,
      files,
      unchangedPaths,
      undecided,
      unreadable,
      base,
      tree,
      commit: ends.after,
      warnings: [],
      git: lasting,
    });
  });
}

export function notReviewedWarnings({ undecided, unreadable }: Pick<Change, 'undecided' | 'unreadable'>): string[] {
  const warnings: string[] = [];
  if (undecided.length > 0)
    warnings.push(
      `Only a git filter, which the hub does not run, could tell whether these files changed, so they were not reviewed: ${listNames(undecided)}. \`git status\` tells.`,
    );
  if (unreadable.length > 0) warnings.push(`Not reviewed, because you may not read them: ${listNames(unreadable)}.`);
  return warnings;
}

function listNames(names: string[]): string {
  const more = names.length > MAX_NAMED_FILES ? ` and ${names.length - MAX_NAMED_FILES} more` : '';
  return names.slice(0, MAX_NAMED_FILES).map(quoteName).join(', ') + more;
}

function relativePath(cwd: string, name: string): string {
  const given = name.trim();
  // An absolute path may reach cwd through a symlink.
  const absolute = [path.resolve(cwd, given), path.isAbsolute(given) ? realPath(given) : undefined].find(
    (candidate) => candidate !== undefined && isInside(cwd, candidate),
  );
  if (absolute !== undefined && !given.includes('\0')) return relativePosix(cwd, absolute);
  throw new HubError(
    'invalid_argument',
    `The path "${given}" is not inside ${cwd}.`,
    'Give paths relative to that directory.',
  );
}

/** During `git commit -a` or `git commit FILE`, what is being committed is in an index that only the hook is told of. */
function adoptHookIndex({ root, gitDir, call }: Repository, scratchDirectory: string): void {
  const index = call.env.GIT_INDEX_FILE && path.resolve(root, call.env.GIT_INDEX_FILE);
  if (!index || !existsSync(index) || realPath(path.dirname(index)) !== gitDir) return;
  cpSync(index, path.join(scratchDirectory, 'index'), { preserveTimestamps: true, dereference: true });
}

async function uncommittedTree(git: Git, scope: Scope, options: SnapshotOptions): Promise<string> {
  await setConflictsAside(git);
  if (scope === 'uncommitted') return snapshot(git, options);
  return (await git(['write-tree', '--missing-ok'])).stdout.trim();
}

/** An index with conflicts makes no tree, so in the scratch index each such file goes back to our side of the merge. */
async function setConflictsAside(git: Git): Promise<void> {
  const entries = splitNul((await git(['ls-files', '--unmerged', '-z'])).stdoutBytes.toString('latin1'));
  if (entries.length === 0) return;
  const removals = entries.map((entry) => entry.replace(/^\d+/, '0'));
  const ours = entries.filter((entry) => /^\w+ \w+ 2\t/.test(entry)).map((entry) => entry.replace(' 2\t', ' 0\t'));
  await git(['update-index', '-z', '--index-info'], { input: Buffer.from(joinNul([...removals, ...ours]), 'latin1') });
}
