import { HubError } from '../../../common/errors.js';
import { remedy } from '../../../common/remedy.js';
import { oneLine } from '../../../common/text.js';
import type { Git } from '../../../git/run-git.js';
import type { Scope } from '../types.js';
import { findCommit, findUpstream, mergeBase, requireCommit } from './commits.js';

/** The two sides of a change. */
export interface Ends {
  description: string;
  /** A commit. Absent when nothing came before. */
  before?: string;
  /** A commit. Absent when the change is not committed. */
  after?: string;
  /** `after` is compared with its merge base, and that base is not known to be behind. */
  isFromMergeBase?: boolean;
  /** For a change that is not in the repository: puts both its sides into the scratch git directory. */
  makeTrees?: (scratch: Scratch) => Promise<Trees>;
  warnings?: string[];
}

export interface Scratch {
  git: Git;
  gitDir: string;
  /** Brings the scratch index up to the user's files, and resolves to its tree. */
  workingTree: () => Promise<string>;
}

export interface Trees {
  base: string;
  tree: string;
  warnings?: string[];
}

/** Where a line of work left its base. */
interface Fork {
  base: string;
  commit: string;
  isBehind?: boolean;
  warnings?: string[];
}

const DEFAULT_BASES = ['origin/HEAD', 'main', 'master', 'origin/main', 'origin/master', 'trunk', 'develop'];
const FETCH_HINT = 'In a shallow clone, fetch more history first: `git fetch --unshallow`.';

export async function resolveScope(
  git: Git,
  scope: Scope,
  ref: string | undefined,
  runEnds: (runId: string) => Promise<Ends>,
): Promise<Ends> {
  switch (scope) {
    case 'commit':
      return commitEnds(git, await requireCommit(git, ref));
    case 'branch':
    case 'all':
      return branchEnds(git, scope, ref);
    case 'range':
      return rangeEnds(git, ref);
    case 'run':
      if (ref !== undefined) return runEnds(ref);
      throw new HubError(
        'invalid_argument',
        'Scope "run" needs a run.',
        remedy`Pass the id of a worktree run or a solve as ${'ref'}.`,
      );
    case 'uncommitted':
    case 'staged': {
      if (ref === undefined) return { description: `${scope} changes`, before: await findCommit(git, 'HEAD') };
      const hint = remedy`Use ${'scope'} "branch" or "all" for a base, "commit" for one commit, "range" for two, or "run" for a run's patch.`;
      throw new HubError('invalid_argument', `Scope "${scope}" takes no ref.`, hint);
    }
  }
}

async function commitEnds(git: Git, after: string): Promise<Ends> {
  // The object is read, since to other commands the oldest commit of a shallow clone has no parent.
  const before = /^tree \w+\nparent (\w+)/.exec((await git(['cat-file', 'commit', after])).stdout)?.[1];
  if (before && !(await findCommit(git, before))) {
    throw new HubError('git_failed', `The parent of commit ${short(after)} is not in this clone.`, FETCH_HINT);
  }
  return { description: `changes of commit ${short(after)}`, before, after };
}

async function branchEnds(git: Git, scope: 'branch' | 'all', ref?: string): Promise<Ends> {
  const head = await requireCommit(git);
  const {
    base,
    commit: before,
    isBehind,
    warnings,
  } = ref ? await namedFork(git, ref, 'HEAD', head) : await defaultFork(git, head);
  return scope === 'all'
    ? { description: `changes from ${base} (${short(before)}) to the working tree`, before, warnings }
    : {
        description: `changes from ${base} to HEAD (${short(before)}..${short(head)})`,
        before,
        after: head,
        isFromMergeBase: !isBehind,
        warnings,
      };
}

/** As for `git diff`, two dots compare the commits, three start from their merge base, and a missing side is HEAD. */
async function rangeEnds(git: Git, ref = ''): Promise<Ends> {
  const [left, dots, right, ...more] = ref.split(/(\.{2,3})/).map((part) => part.trim());
  if (!dots || more.length > 0) {
    const message = ref ? `ref "${oneLine(ref, 200)}" is not a range.` : 'Scope "range" needs two commits.';
    throw new HubError(
      'invalid_argument',
      message,
      remedy`Pass A..B as ${'ref'}, or A...B to start from their merge base.`,
    );
  }
  const [from, to] = [left || 'HEAD', right || 'HEAD'];
  const after = await requireCommit(git, to);
  const ends = (before: string, warnings?: string[]): Ends => ({
    description: `changes from ${from} to ${to} (${short(before)}..${short(after)})`,
    before,
    after,
    warnings,
  });
  if (dots === '...') {
    const { commit, isBehind, warnings } = await namedFork(git, from, to, after);
    return { ...ends(commit, warnings), isFromMergeBase: !isBehind };
  }
  const before = await requireCommit(git, from);
  const common = await mergeBase(git, before, after);
  if (common === undefined || common === before) return ends(before);
  return ends(before, [
    `${from} has commits that ${to} lacks, and the diff shows them as undone. ${from}...${to} leaves them out.`,
  ]);
}

async function namedFork(git: Git, base: string, tipName: string, tip: string): Promise<Fork> {
  const fork = await requireFork(git, base, tipName, tip);
  const nearer = await nearerFork(git, fork, tip);
  if (!nearer) return fork;
  const warning = `${base} is behind ${nearer.base}, so the change includes commits that are already there. Name ${nearer.base} as the base to leave them out.`;
  return { ...fork, isBehind: true, warnings: [warning] };
}

async function defaultFork(git: Git, head: string): Promise<Fork> {
  for (const base of DEFAULT_BASES) {
    if (!(await findCommit(git, base))) continue;
    const fork = await requireFork(git, base, 'HEAD', head);
    return (await nearerFork(git, fork, head)) ?? fork;
  }
  const message = `There is no usual base branch here (${DEFAULT_BASES.join(', ')}).`;
  throw new HubError('invalid_argument', message, remedy`Name the base branch as ${'ref'}.`);
}

async function requireFork(git: Git, base: string, tipName: string, tip: string): Promise<Fork> {
  const commit = await mergeBase(git, await requireCommit(git, base), tip);
  if (commit) return { base, commit };
  throw new HubError('invalid_argument', `${tipName} and "${base}" have no commit in common.`, FETCH_HINT);
}

/** A local base that was not pulled lacks work of others that `tip` already builds on. Its upstream then forks later. */
async function nearerFork(git: Git, fork: Fork, tip: string): Promise<Fork | undefined> {
  const base = await findUpstream(git, fork.base);
  const upstream = base && (await findCommit(git, base));
  const commit = upstream && (await mergeBase(git, upstream, tip));
  if (!base || !commit || commit === fork.commit) return undefined;
  return (await mergeBase(git, fork.commit, commit)) === fork.commit ? { base, commit } : undefined;
}

function short(commit: string): string {
  return commit.slice(0, 8);
}
