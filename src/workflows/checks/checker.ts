import { availableParallelism } from 'node:os';
import { relative, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import { stripVTControlCharacters } from 'node:util';
import { Semaphore } from 'async-mutex';
import { DURATIONS } from '../../common/durations.js';
import { tail } from '../../common/text.js';
import { splitNul } from '../../git/run-git.js';
import type { Hub } from '../../hub/hub.js';
import type { CommandOutcome } from '../../process/sandbox/confined-command.js';
import type { CommandRunner } from '../../workspaces/copies/command-runner.js';
import { directoryInCopy, exclusiveGit, type PrivateCopy } from '../../workspaces/copies/copy.js';
import { withThrowawayCopy } from '../../workspaces/copies/throwaway.js';
import type { Versions } from '../../workspaces/copies/versions.js';
import type { CheckResult } from './check-result.js';

const KEPT_OUTPUT_CHARS = 6000;
const MAX_PARALLEL = 4;
/** Test runners use several cores each, and a starved one fails by its own time limits. */
const CORES_PER_RUN = 4;
/** A command that passed on the starting state hangs if it now takes this many times as long. */
const HANG_FACTOR = 10;

/** What a launcher prints when the runner that it was to start is not there. It exits as a failed test does. */
const MISSING_RUNNER = [
  /^npm (?:error|ERR!) (?:Missing script|enoent Could not read package\.json)|^Error: no test specified/m,
  /^Unknown command: ".*"$[^]{0,2000}^ *npm help$|^npm <command>$/m,
  /ERR_PNPM_NO_(?:SCRIPT|IMPORTER_MANIFEST_FOUND)|^error Command ".*" not found/m,
  /^\S*python[\d.]*(?:\.exe)?: No module named /m,
  /^make: \*\*\* No (?:rule to make target '[^']*'\.|targets specified)/m,
  /^npm (?:error|ERR!) (?:code E(?:AI_AGAIN|NOTFOUND|NETUNREACH)|npx canceled)/m,
];

/** What package managers print after a failed script. It would be all that the end of the output shows. */
const LAUNCHER_TRAILER =
  /^(?:npm (?:error|ERR!) (?:code \d|path|workspace|location|command|Lifecycle|A complete log)|\W*(?:ELIFECYCLE|ERR_PNPM_RECURSIVE_)|Exit status \d|info Visit https:).*\n?/gm;

export interface CheckPlan {
  setup?: string;
  commands: string[];
  timeoutMs: number;
  /** Keeps the output of a command that passed too. */
  keepsAllOutput?: boolean;
}

export interface CheckRun {
  results: CheckResult[];
  /** The set-up if it failed, or else the first check that did not even start. */
  unstarted?: CheckResult;
  /** On the starting state: the files that the checks made and that git does not ignore, from the repository's top. */
  artefacts?: string[];
}

interface RunOptions {
  /** Called as each command begins. */
  onCommand?: (command: string) => void;
  untilFailure?: boolean;
}

export interface CheckerParts {
  start: PrivateCopy;
  versions: Versions;
  runner: CommandRunner;
  plan: CheckPlan;
  signal: AbortSignal;
}

export function allPassed(results: readonly CheckResult[]): boolean {
  return results.every(({ passed }) => passed);
}

/** Runs the checks on versions of the starting state, each in a throwaway copy. */
export class Checker {
  readonly #hub: Hub;
  readonly #parts: CheckerParts;
  readonly #slots: Semaphore;
  /** One more than the slots, so that the next copy is made, and the last one removed, while a check runs. */
  readonly #copies: Semaphore;
  readonly #passedByTree = new Map<string, Promise<boolean>>();
  /** By command: the limits that are shorter than the plan's, so that one endless loop holds up nobody for long. */
  readonly #hangLimitsMs = new Map<string, number>();

  constructor(hub: Hub, parts: CheckerParts) {
    this.#hub = hub;
    this.#parts = parts;
    // Without a loopback of their own, two runs would want the same ports.
    const room = parts.runner.sandbox === 'bubblewrap' ? Math.floor(availableParallelism() / CORES_PER_RUN) : 1;
    const slots = Math.min(Math.max(room, 1), MAX_PARALLEL);
    this.#slots = new Semaphore(slots);
    this.#copies = new Semaphore(slots + 1);
  }

  /** Runs every check on `tree`, in order and in one copy, so that one can use what another has built. */
  async run(tree: string, options: RunOptions = {}): Promise<CheckRun> {
    const { start, versions, runner, signal } = this.#parts;
    const source = {
      from: 'copy',
      copy: start,
      commandsOnly: runner.sandbox === 'bubblewrap',
    } as const;
    const inCopy = async (copy: PrivateCopy): Promise<CheckRun> => {
      await versions.checkOut(copy, tree);
      const isStart = tree === start.base;
      const run = await this.#slots.runExclusive(() => this.#runCommands(copy, isStart, options));
      return isStart ? { ...run, artefacts: await listNewFiles(this.#hub, copy) } : run;
    };
    const run = await this.#copies.runExclusive(() => {
      signal.throwIfAborted();
      return withThrowawayCopy(this.#hub, source, inCopy, signal);
    });
    this.#passedByTree.set(tree, Promise.resolve(allPassed(run.results)));
    return run;
  }

  /** Whether `tree` passes. Mixing patches and tests often gives the same tree again, which is run only once. */
  passes(tree: string, onCommand?: RunOptions['onCommand']): Promise<boolean> {
    const passed =
      this.#passedByTree.get(tree) ??
      this.run(tree, { onCommand, untilFailure: true }).then(({ results }) => allPassed(results));
    this.#passedByTree.set(tree, passed);
    return passed;
  }

  async #runCommands(copy: PrivateCopy, isStart: boolean, { onCommand, untilFailure }: RunOptions): Promise<CheckRun> {
    const { runner, plan, signal } = this.#parts;
    signal.throwIfAborted();
    const runOne = async (command: string): Promise<[CheckResult, CommandOutcome]> => {
      onCommand?.(command);
      const timeoutMs = Math.min(plan.timeoutMs, this.#hangLimitsMs.get(command) ?? Infinity);
      const outcome = await runner.run(copy, { command, timeoutMs, signal });
      if (isStart && outcome.exitCode === 0)
        this.#hangLimitsMs.set(command, Math.max(HANG_FACTOR * outcome.durationMs, DURATIONS.hangingCheck));
      return [this.#describe(copy, command, outcome), outcome];
    };
    const [setup] = plan.setup === undefined ? [] : await runOne(plan.setup);
    if (setup && !setup.passed) return { results: [setup], unstarted: setup };

    const run: CheckRun = { results: [] };
    for (const command of plan.commands) {
      const [result, { couldNotStart }] = await runOne(command);
      run.results.push(result);
      if (!result.passed && (couldNotStart || MISSING_RUNNER.some((pattern) => pattern.test(result.output ?? ''))))
        run.unstarted ??= result;
      if (untilFailure && !result.passed) break;
    }
    return run;
  }

  #describe(
    copy: PrivateCopy,
    command: string,
    { exitCode, durationMs, timedOut, output }: CommandOutcome,
  ): CheckResult {
    const { redact } = this.#hub;
    const result = { command: redact(command), passed: exitCode === 0, exitCode, durationMs };
    if (result.passed && !this.#parts.plan.keepsAllOutput) return result;
    // The copy is gone by the time that anybody reads its paths.
    const here = directoryInCopy(copy);
    const text = stripVTControlCharacters(output)
      .replace(LAUNCHER_TRAILER, '')
      .replaceAll(`${pathToFileURL(here).href}/`, '')
      .replaceAll(here + sep, '')
      .replaceAll(here, '.')
      .replaceAll(copy.tree, relative(here, copy.tree));
    return { ...result, timedOut: timedOut || undefined, output: tail(redact(text).trim(), KEPT_OUTPUT_CHARS) };
  }
}

async function listNewFiles({ env }: Hub, copy: PrivateCopy): Promise<string[]> {
  return splitNul((await exclusiveGit(env, copy)(['ls-files', '-z', '--others', '--exclude-standard'])).stdout);
}
