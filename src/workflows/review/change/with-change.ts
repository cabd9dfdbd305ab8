import path from 'node:path';
import { HubError } from '../../../common/errors.js';
import { isInside, pathsBelow, realPath, relativePosix } from '../../../common/paths.js';
import { remedy, type Remedy } from '../../../common/remedy.js';
import { PROJECT_CONFIG_NAME, type ProjectConfig } from '../../../config/project-config.js';
import { prefixOf } from '../../../git/paths.js';
import type { Repository } from '../../../git/repository.js';
import { createGit, type Git, type GitCall } from '../../../git/run-git.js';
import { createScratchDirectory } from '../../../git/scratch.js';
import { snapshot } from '../../../git/snapshot.js';
import { withTempDirectory } from '../../../process/temp-directory.js';
import { authorizeRepository } from '../../../workspaces/authorize-repository.js';
import { recheckHint } from '../memory/recheck-hint.js';
import type { ReviewRequest, Scope } from '../types.js';
import { readBaseProject } from './base-project.js';
import { beyondScopeWarnings } from './beyond-scope.js';
import { listChangedFiles, sidesOf, type ChangedFile } from './changed-files.js';
import { exclusionMatcher, normalizeGlobs } from './exclude.js';
import { requireFetched } from './partial-clone.js';
import { resolveScope, type Ends, type Scratch, type Trees } from './scope.js';
import { adoptHookIndex, setConflictsAside } from './scratch-index.js';
import { listNames, notReviewedWarnings } from './unseen.js';

export const PATHS_HINT = 'Paths are files or folders relative to the reviewed directory, and not patterns.';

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
  /** `commit` is compared with its merge base, as in a pull request. */
  isFromMergeBase?: boolean;
  /** What the user should know of how the change was worked out. */
  warnings: string[];
  /** Sees those objects, and writes nothing in the repository. */
  git: Git;
}

export interface ChangeCall extends GitCall {
  allowedRoots: readonly string[];
  stateDir?: string;
  /** The base tree of the review that this one follows. */
  earlierBase?: string;
  /** Finds the patch of a run in that repository. */
  runEnds: (repository: Repository, runId: string) => Promise<Ends>;
}

/** Works out the change that `request` means, for as long as `use` runs. `request.cwd` is an authorized real path. */
export async function withChange<Result>(
  { cwd, scope = 'uncommitted', ref, paths = [], exclude = [] }: ReviewRequest,
  call: ChangeCall,
  use: (change: Change) => Promise<Result>,
): Promise<Result> {
  const within = paths.filter((name) => name.trim() !== '').map((name) => relativePath(cwd, name));
  const globs = normalizeGlobs(cwd, exclude);
  const repository = await authorizeRepository(call.allowedRoots, cwd, call);
  const { root } = repository;
  const prefix = prefixOf(root, cwd);
  const ends = await resolveScope(repository.git, scope, ref?.trim() || undefined, (runId) =>
    call.runEnds(repository, runId),
  );
  const description =
    ends.description + (within.length > 0 ? ` in ${within.map((name) => name || '.').join(', ')}` : '');
  const isWanted = (file: string): boolean =>
    (within.length > 0 ? within : ['']).some((name) => `${file}/`.startsWith(name ? `${prefix}${name}/` : prefix));

  return withTempDirectory(async (gitDir) => {
    await createScratchDirectory(gitDir, repository, 'index');
    adoptHookIndex(repository, gitDir);
    const git = createGit(root, call, { gitDir });
    await setConflictsAside(git);
    const ownFolders = new Set(pathsBelow(root, call.stateDir ? [call.stateDir] : []));
    const skipped = { undecided: new Set<string>(), unreadable: new Set<string>() };
    const workingTree = (): Promise<string> =>
      snapshot(git, {
        within: pathsBelow(root, [cwd]),
        leftOut: ownFolders,
        onUndecided: (file) => skipped.undecided.add(file),
        unreadable: { root, found: skipped.unreadable },
      });
    const { files, ...trees } = await requireFetched(repository, git, ends, async () => {
      const sides = await treesOf(scope, ends, { git, gitDir, workingTree });
      // Listing the files may replace the index, which is needed again to tell what lies beyond the scope.
      const own = createGit(root, call, { gitDir, indexFile: path.join(gitDir, 'listing-index') });
      return { ...sides, files: await listChangedFiles(own, [sides.base, sides.tree], prefix, within) };
    });
    const { project, warnings } = await readBaseProject(git, trees.base);
    const isExcluded = exclusionMatcher(prefix, globs, project?.review.exclude ?? []);
    // Both names count, or a file could be moved out of its review.
    for (const file of files) file.isExcluded = sidesOf(file).every(({ name }) => isExcluded(prefix + name));

    const names = files.flatMap(sidesOf).map(({ name }) => `${name}/`);
    // The user's files are only the background of a run's patch.
    const wantedNames = (found: Set<string>): string[] =>
      [...found]
        .flatMap((file) => (scope !== 'run' && isWanted(file) && !isExcluded(file) ? file.slice(prefix.length) : []))
        .sort();
    const change: Change = {
      scope,
      description,
      root,
      cwd,
      prefix,
      files,
      unchangedPaths: within.filter((wanted) => wanted && !names.some((name) => name.startsWith(`${wanted}/`))),
      undecided: wantedNames(skipped.undecided),
      unreadable: wantedNames(skipped.unreadable),
      project,
      base: trees.base,
      tree: trees.tree,
      commit: ends.after,
      isFromMergeBase: ends.isFromMergeBase,
      warnings: [...(ends.warnings ?? []), ...(trees.warnings ?? []), ...warnings],
      git,
    };
    change.warnings.push(...(await beyondScopeWarnings(change, { within, ownFolders, isWanted, isExcluded })));
    if (files.every((file) => file.isExcluded)) {
      throw nothingToReview(change, within, globs, await recheckHint(repository.git, change, call.earlierBase));
    }
    // From here on git outlives a cancellation, so that answers which were paid for still get checked.
    return use({ ...change, git: createGit(root, { env: call.env }, { gitDir }) });
  });
}

async function treesOf(scope: Scope, { before, after, makeTrees }: Ends, scratch: Scratch): Promise<Trees> {
  if (makeTrees) return makeTrees(scratch);
  const idFrom = async (...args: string[]): Promise<string> => (await scratch.git(args, { input: '' })).stdout.trim();
  const base = await (before ? idFrom('rev-parse', `${before}^{tree}`) : idFrom('mktree'));
  if (after) return { base, tree: await idFrom('rev-parse', `${after}^{tree}`) };
  return { base, tree: await (scope === 'staged' ? idFrom('write-tree', '--missing-ok') : scratch.workingTree()) };
}

/** Where the user's work may be, if it is not in this change. */
function elsewhereHint({ scope }: Change): Remedy | undefined {
  if (scope !== 'uncommitted') return undefined;
  return remedy`For work that you have committed, such as a fix since the last review, use ${'scope'} "commit" or "branch". For a change in another folder, start the review there.`;
}

function nothingToReview(change: Change, within: string[], globs: string[], recheck?: Remedy): HubError {
  const { cwd, description, files, project, warnings } = change;
  const refuse = (why: string, hint?: string | Remedy): HubError =>
    new HubError('nothing_to_review', [why, ...warnings, ...notReviewedWarnings(change)].join(' '), hint);
  if (files.length === 0)
    return refuse(
      `In ${cwd} there are no ${description}.`,
      recheck ?? (within.length > 0 ? PATHS_HINT : elsewhereHint(change)),
    );
  const sources = [
    ...(globs.length > 0 ? ['the globs that you gave'] : []),
    ...(project?.review.exclude.length ? [`[review] exclude in the base's ${PROJECT_CONFIG_NAME}`] : []),
  ];
  return refuse(
    `In ${cwd} every file of the ${description} is excluded: ${listNames(files.map(({ name }) => name))}.`,
    `To review them, narrow ${sources.join(', or ')}.`,
  );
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
