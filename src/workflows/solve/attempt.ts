import { messageOf } from '../../common/errors.js';
import type { Hub } from '../../hub/hub.js';
import type { RunOutcome } from '../../records/outcomes.js';
import type { Seat } from '../../runs/fallback/seats.js';
import { addressedTo, type Member } from '../../runs/members.js';
import type { RunRequest } from '../../runs/request.js';
import { runAgent } from '../../runs/run-agent.js';
import { fromCwd, type PrivateCopy } from '../../workspaces/copies/copy.js';
import type { Versions } from '../../workspaces/copies/versions.js';
import { pathOf, type Edit } from '../../workspaces/edits.js';
import { listSome } from '../../workspaces/list-some.js';
import { copyOf, readWorktree } from '../../workspaces/worktrees/store.js';
import { allPassed, type Checker } from '../checks/checker.js';
import type { OpenWorkflow } from '../workflow.js';
import { describeWork, noEvidence, patchRun } from './candidate.js';
import { countLines, findSuspectFiles } from './measure-code.js';
import { failurePrompt, givesUp, solvePrompt } from './prompt.js';
import type { SolveTask } from './request.js';
import type { SplitEdits, SplitPatch } from './split-patch.js';
import type { Baseline, Candidate, Evidence, SolveStep } from './types.js';

/** What the members of one solve share. */
export interface SharedByAttempts extends Pick<OpenWorkflow, 'context' | 'saveStep'> {
  hub: Hub;
  task: SolveTask;
  /** The starting state, in which nothing ever runs. */
  start: PrivateCopy;
  versions: Versions;
  split: SplitEdits;
  baseline: Baseline;
  /** The files that the checks themselves write, from the repository's top. */
  artefacts: Set<string>;
  /** Absent if there is no check. */
  checker?: Checker;
}

export interface Patch extends SplitPatch {
  tree: string;
}

/** One member's attempt at the task: its turns, its patch and the evidence on it. */
export class Attempt {
  readonly seat: Seat;
  /** The patch's author. The seat can pass to another later, for a review. */
  readonly member: Member;
  /** Absent while the member has changed nothing. */
  patch: Patch | undefined;
  readonly #shared: SharedByAttempts;
  readonly #runs: [RunOutcome, ...RunOutcome[]];
  readonly #warnings: string[] = [];
  #evidence = noEvidence();
  #artefacts: string[] = [];

  private constructor(shared: SharedByAttempts, seat: Seat, first: RunOutcome) {
    this.#shared = shared;
    this.seat = seat;
    this.member = seat.member;
    this.#runs = [first];
  }

  /** Has the seat's member work until its patch passes or its rounds are used up. It never throws. */
  static async make(shared: SharedByAttempts, seat: Seat): Promise<Attempt> {
    const { prompt, checks } = shared.task;
    const attempt = new Attempt(shared, seat, await takeTurn(shared, seat, { prompt: solvePrompt(prompt, checks) }));
    await attempt.orWarn('Its patch could not be checked', () => attempt.#checkAndRepair());
    return attempt;
  }

  get evidence(): Readonly<Evidence> {
    return this.#evidence;
  }

  get candidate(): Candidate {
    const work = describeWork(this.#shared.hub.redact(this.member.label), this.#runs);
    const stray =
      this.patch && this.#artefacts.length > 0
        ? [`Its patch holds files that the checks write: ${listSome(this.#artefacts)}.`]
        : [];
    return { ...work, ...this.#evidence, warnings: [...work.warnings, ...this.#warnings, ...stray] };
  }

  /** Adds to the evidence, and journals it. `found` must be redacted. */
  record(found: Partial<Evidence>): void {
    this.#evidence = { ...this.#evidence, ...found };
    const step: SolveStep = { step: 'evidence', runId: patchRun(this.#runs).runId, evidence: this.#evidence };
    this.#shared.saveStep(step);
  }

  report(activity: string): void {
    this.#shared.context.onProgress?.(activity, this.member.label);
  }

  warn(warning: string): void {
    this.#warnings.push(this.#shared.hub.redact(warning));
  }

  /** The patches are paid for, so a step that fails for one of them ends nothing. */
  async orWarn(what: string, step: () => Promise<void>): Promise<void> {
    try {
      await step();
    } catch (error) {
      if (!this.#shared.context.signal.aborted) this.warn(`${what}: ${messageOf(error)}`);
    }
  }

  /** Whether the starting state with `edits` passes the checks. `what` names that version in the progress. */
  async passesWith(edits: Edit[], what: string): Promise<boolean> {
    const { checker, versions } = this.#shared;
    const tree = await versions.compose(edits);
    return (await checker?.passes(tree, (command) => this.report(`${what}: ${command}`))) ?? false;
  }

  async #checkAndRepair(): Promise<void> {
    const { task, baseline, context } = this.#shared;
    while ((await this.#checkNewPatch()) && this.#evidence.passed === false) {
      const { failure, sessionId, finalMessage } = this.#runs.at(-1) ?? this.#runs[0];
      if (this.#runs.length > task.rounds || failure || !sessionId || givesUp(finalMessage)) return;
      context.signal.throwIfAborted();
      const prompt = failurePrompt(this.#evidence.checks, baseline.checks);
      this.#runs.push(await takeTurn(this.#shared, this.seat, { prompt, sessionId }));
    }
  }

  /** False if the last turn left no patch, or the one that was checked before. */
  async #checkNewPatch(): Promise<boolean> {
    const { versions, split, start, checker, artefacts } = this.#shared;
    const [before, evidence] = [this.patch, this.#evidence];
    // Until the new patch is known, nothing may vouch for it.
    [this.patch, this.#evidence] = [undefined, noEvidence()];
    const edits = await this.#editsInWorktree();
    if (edits.length === 0) return false;
    const tree = await versions.compose(edits);
    if (tree === before?.tree) {
      this.patch = before;
      this.record(evidence);
      return false;
    }

    const patch = { ...(await split(edits)), tree };
    // An agent that ran the tests must not lose to one that did not.
    const isArtefact = (edit: Edit): boolean => !edit.before && artefacts.has(pathOf(edit));
    const code = await versions.compose(patch.code.filter((edit) => !isArtefact(edit)));
    this.#artefacts = edits.filter(isArtefact).map((edit) => fromCwd(start, pathOf(edit)));
    const suspects = (await findSuspectFiles(versions.git, start.base, code)).map((path) => fromCwd(start, path));
    const codeLines = await countLines(versions.git, start.base, code);
    this.patch = patch;
    this.record({
      changedTests: patch.changedTests,
      keptTests: patch.neededTests.length,
      codeLines,
      suspectFiles: suspects.length > 0 ? suspects : undefined,
    });
    if (!checker) return true;
    this.report('waiting for its checks');
    const { results } = await checker.run(tree, { onCommand: (command) => this.report(`checking: ${command}`) });
    this.record({ checks: results, passed: allPassed(results) });
    return true;
  }

  async #editsInWorktree(): Promise<Edit[]> {
    const { hub, versions } = this.#shared;
    const { stateDir } = hub.settings;
    const { runId, changedFiles } = patchRun(this.#runs);
    if (!changedFiles?.length) return [];
    const worktree = readWorktree(stateDir, this.#runs[0].runId);
    if (worktree?.tip === undefined || worktree.saved?.runId !== runId)
      throw new Error('its worktree was applied, discarded or continued meanwhile.');
    return versions.takeEdits(copyOf(stateDir, worktree), worktree.tip);
  }
}

function takeTurn(
  { hub, task: { cwd, effort, timeoutSeconds }, start, context }: SharedByAttempts,
  seat: Seat,
  turn: Pick<RunRequest, 'prompt' | 'sessionId'>,
): Promise<RunOutcome> {
  const request = { ...addressedTo(seat.member, effort), ...turn, cwd, timeoutSeconds };
  return runAgent(hub, { ...request, mode: 'workspace_write', isolation: 'worktree' }, context, {
    startFrom: start,
    mayBeUnsandboxed: true,
    seat,
  });
}
