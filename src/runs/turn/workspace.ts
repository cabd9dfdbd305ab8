import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { HubError, messageOf } from '../../common/errors.js';
import { pathsBelow } from '../../common/paths.js';
import { remedy } from '../../common/remedy.js';
import { retryWhileDiskIsFull } from '../../common/retry.js';
import { isLinkedWorktree, locateRepository } from '../../git/locate.js';
import type { Repository } from '../../git/repository.js';
import { realStateDir } from '../../hub/hub.js';
import { isInsideAny, resolveRoots } from '../../policy/allowlist.js';
import { lockDirectory } from '../../policy/write-lock.js';
import { lockCheckout, recoverJournals } from '../../workspaces/apply/recover.js';
import { authorizeRepository } from '../../workspaces/authorize-repository.js';
import { directoryInCopy, type PrivateCopy } from '../../workspaces/copies/copy.js';
import { runSetup } from '../../workspaces/copies/run-setup.js';
import { watchExecutedLater } from '../../workspaces/executed-later/scan.js';
import { watchForChanges, type Changes } from '../../workspaces/watch-changes.js';
import { collectWork, workingDirectory } from '../../workspaces/worktrees/collect.js';
import { createWorktree, removeWorktree } from '../../workspaces/worktrees/lifecycle.js';
import { prepareForFollowUp } from '../../workspaces/worktrees/patch.js';
import { copyOf, readWorktree, saveWorktree, worktreePaths, type Worktree } from '../../workspaces/worktrees/store.js';
import { savePatch } from './save-patch.js';
import type { Run, Turn } from './state.js';

/** Where a run works: the caller's directory, a worktree, or an empty directory. */
export interface Workspace {
  cwd: string;
  /** What a run may read when its reads are confined. */
  roots: string[];
  /** The slow part, left until the CLI is known to be usable. */
  prepare(): Promise<void>;
  /** Adds what changed to the run's facts. It does not throw, and is not stopped by a cancellation. */
  collectChanges(): Promise<void>;
  hasChanged(): boolean;
  close(): void;
}

/** A write run holds the directory lock from here until `close`. */
export async function openWorkspace(run: Run, turn: Turn): Promise<Workspace> {
  const { hub, request, facts } = run;
  if (turn.cwd === undefined) {
    const empty = join(turn.tempDir, 'empty');
    mkdirSync(empty);
    return readOnly(empty, [empty]);
  }

  const roots = readableRoots(hub.settings.allowedRoots, turn.cwd);
  // A follow-up stays isolated unless the caller says otherwise.
  const earlierId = request.isolation === 'none' ? undefined : turn.session?.worktreeId;
  const earlier = earlierId === undefined ? undefined : readWorktree(hub.settings.stateDir, earlierId);
  if (earlier && earlier.cwd !== turn.cwd) {
    const hint = remedy`Continue it from that directory${'leaveWorktree'}.`;
    throw new HubError('invalid_argument', `This session works in a worktree of ${earlier.cwd}.`, hint);
  }
  if (request.mode === 'workspace_write') {
    const isolated = request.isolation === 'worktree' || earlierId !== undefined;
    return isolated ? inWorktree(run, turn.cwd, turn.signal, roots, earlier) : inPlace(run, turn, turn.cwd, roots);
  }
  if (run.readIn) return readCopyOnly(run.readIn, roots);
  if (earlier) return readWorktreeOnly(run, earlier, roots);
  if (request.isolation === 'worktree') facts.warnings.push('A read-only run needs no worktree, so it ran in place.');
  return readOnly(turn.cwd, roots);
}

/** Git in a linked worktree also reads the main repository's git directory. */
function readableRoots(allowedRoots: string[], cwd: string): string[] {
  const roots = resolveRoots(allowedRoots);
  const repository = locateRepository(cwd);
  const isLinked = repository && isInsideAny(roots, repository.root) && isLinkedWorktree(repository);
  return isLinked ? [...roots, repository.commonDir] : roots;
}

function readOnly(cwd: string, roots: string[]): Workspace {
  const nothing = (): Promise<void> => Promise.resolve();
  return { cwd, roots, prepare: nothing, collectChanges: nothing, hasChanged: () => false, close: () => undefined };
}

function readWorktreeOnly({ hub, facts, recorder }: Run, worktree: Worktree, roots: string[]): Workspace {
  const copy = copyOf(hub.settings.stateDir, worktree);
  recorder.record.worktreeId = worktree.id;
  facts.worktree = copy.tree;
  return readCopyOnly(copy, roots);
}

/** A run in a copy may read the copy of whatever it may read in the repository itself. */
function readCopyOnly(copy: PrivateCopy, roots: string[]): Workspace {
  const { root, tree } = copy;
  const copies = isInsideAny(roots, root) ? [tree] : pathsBelow(root, roots).map((path) => join(tree, path));
  return readOnly(directoryInCopy(copy), [...roots, ...copies]);
}

async function inPlace(run: Run, { tempDir, signal }: Turn, cwd: string, roots: string[]): Promise<Workspace> {
  const unlock = await lockCheckout(run.hub.settings.stateDir, cwd, run.facts.runId);
  let findChanges: (() => Promise<Changes>) | undefined;
  return {
    cwd,
    roots,
    async prepare() {
      findChanges = await watchForChanges(
        { cwd, gitDir: join(tempDir, 'git'), stateDir: realStateDir(run.hub) },
        { env: run.hub.env, signal },
      );
    },
    collectChanges: () => noteChanges(run, async () => findChanges?.()),
    hasChanged: () => Boolean(run.facts.changedFiles?.length),
    close: unlock,
  };
}

async function inWorktree(
  run: Run,
  cwd: string,
  signal: AbortSignal,
  roots: string[],
  earlier?: Worktree,
): Promise<Workspace> {
  const { hub, facts, recorder } = run;
  const { stateDir } = hub.settings;
  const repository = await authorizeRepository(hub.settings.allowedRoots, cwd, {
    env: hub.env,
    signal,
  });
  const id = earlier?.id ?? facts.runId;
  const paths = worktreePaths(stateDir, id);
  // A copy must not be made of a checkout in which an apply was cut off halfway.
  await recoverJournals(stateDir);
  const unlock = await lockDirectory(stateDir, paths.folder, facts.runId);
  const inside = workingDirectory(stateDir, { id, root: repository.root, cwd });
  let worktree: Worktree | undefined;
  let findExecutedLater: (() => Promise<string[]>) | undefined;
  let wasLaunched = false;
  let changedThisTurn = false;
  return {
    cwd: inside,
    roots: [...roots, paths.tree],
    async prepare() {
      recorder.update({ worktreeId: id });
      worktree = earlier ? await reopenWorktree(run, id) : await newWorktree(run, repository, cwd, signal);
      saveWorktree(stateDir, { ...worktree, lastRunId: facts.runId });
      facts.worktree = paths.tree;
      findExecutedLater = await watchExecutedLater({ cwd: inside, stateDir }, { env: hub.env, signal });
    },
    collectChanges: () =>
      noteChanges(run, async () => {
        if (!worktree || !findExecutedLater) return undefined;
        wasLaunched = true;
        const collected = await collectWork(hub, { ...worktree, lastRunId: facts.runId }, await findExecutedLater());
        changedThisTurn = collected.worktree.tip !== (worktree.tip ?? worktree.base);
        return collected.changes;
      }),
    hasChanged: () => changedThisTurn,
    close() {
      try {
        // A worktree in which the agent never began is of no use to anybody.
        if (!earlier && !run.totals.hasWork && !changedThisTurn) {
          removeWorktree(stateDir, id);
          facts.worktree = undefined;
        } else if (worktree && !wasLaunched) saveWorktree(stateDir, worktree);
      } finally {
        unlock();
      }
    },
  };
}

async function newWorktree(run: Run, repository: Repository, cwd: string, signal: AbortSignal): Promise<Worktree> {
  const { hub, facts, startFrom, project, mayBeUnsandboxed } = run;
  run.report('preparing a worktree');
  const { warnings, ...worktree } = await createWorktree(hub, repository, cwd, facts.runId, startFrom);
  facts.warnings.push(...warnings);
  const setup = await runSetup(hub, copyOf(hub.settings.stateDir, worktree), {
    signal,
    project,
    mayBeUnsandboxed,
    onStart: () => run.report("running the project's setup"),
  });
  facts.warnings.push(...setup.warnings);
  return { ...worktree, included: setup.included };
}

/** Reads the worktree again under its lock, since an apply or another follow-up may have come first. */
async function reopenWorktree({ hub, facts }: Run, id: string): Promise<Worktree> {
  const worktree = readWorktree(hub.settings.stateDir, id);
  if (!worktree) throw new HubError('write_lock_conflict', 'The worktree was just applied or discarded.', 'Try again.');
  const { tree, warnings } = await prepareForFollowUp(hub, worktree);
  facts.warnings.push(...warnings);
  return { ...worktree, tip: tree };
}

async function noteChanges(run: Run, find: () => Promise<Changes | undefined>): Promise<void> {
  const { facts } = run;
  try {
    const changes = await retryWhileDiskIsFull(find);
    facts.changedFiles = changes?.files;
    facts.warnings.push(...(changes?.warnings ?? []));
    facts.diffSummary = changes?.diff?.summary;
    if (changes?.diff) await savePatch(run, changes.diff.patchFile);
  } catch (error) {
    facts.warnings.push(`The changed files could not be listed: ${messageOf(error)}`);
  }
}
