import { isAbsolute, join, posix } from 'node:path';
import { relativePosix } from '../../../common/paths.js';
import { clip, tail } from '../../../common/text.js';
import { isAtOrBelow } from '../../../git/paths.js';
import type { RunOutcome } from '../../../records/outcomes.js';
import type { CommandRunner } from '../../../workspaces/copies/command-runner.js';
import { fromCwd, type PrivateCopy } from '../../../workspaces/copies/copy.js';
import type { Versions } from '../../../workspaces/copies/versions.js';
import { pathOf, type Edit } from '../../../workspaces/edits.js';
import { copyOf, readWorktree } from '../../../workspaces/worktrees/store.js';
import { describeCheck } from '../../checks/check-result.js';
import { allPassed, Checker, type CheckRun } from '../../checks/checker.js';
import { roleByPath } from '../../checks/test-files.js';
import type { Panel } from '../panel.js';
import type { Finding, Proof } from '../types.js';
import { flawOfFix } from './fix-flaws.js';

/** The limit for one run of one test. */
export const TEST_SECONDS = 300;
/** A test that passes or fails by chance seldom does so twice in the right order. */
export const TRIALS = 2;
const NO_CODE = ')]} "no language reads this\n';
const OUTPUT_CHARS = 1000;
const DIFF_CHARS = 4000;

/** What the provers of one review share. */
export interface SharedByProvers {
  panel: Panel;
  /** The reviewed version, in which nothing ever runs. */
  start: PrivateCopy;
  versions: Versions;
  runner: CommandRunner;
}

interface ProverAnswer {
  finding: Finding;
  member: string;
  run: RunOutcome;
  command: string;
  tests: string[];
  report: (activity: string) => void;
}

/** Runs a prover's test without its fix and with it. Only a failure and then a pass is a proof. */
export async function tryProof(
  shared: SharedByProvers,
  answer: ProverAnswer,
): Promise<{ proof: Proof } | { unproven: string }> {
  const { panel, start, versions, runner } = shared;
  const { member, run, report } = answer;
  const worktree = readWorktree(panel.hub.settings.stateDir, run.runId);
  if (answer.command === '' || worktree?.tip === undefined)
    return { unproven: `${member} found no test that shows it.` };
  const copy = copyOf(panel.hub.settings.stateDir, worktree);
  const edits = await versions.takeEdits(copy, worktree.tip);
  const isTest = testEditMatcher(copy, answer, panel.change.project?.tests);
  const [test, fix] = [edits.filter(isTest), edits.filter((edit) => !isTest(edit))];
  if (!test.some(({ after }) => after)) return { unproven: `${member} wrote no test.` };
  if (fix.length === 0) return { unproven: `${member} wrote a test, but no fix that would show it to be fair.` };

  const diffTo = async (tree: string): Promise<string> =>
    (await versions.git(['diff-tree', '-r', '-p', start.base, tree])).stdout;
  const [withoutFix, withFix, withoutTest] = [
    await versions.compose(test),
    await versions.compose(edits),
    await versions.compose(fix),
  ];
  const testDiff = await diffTo(withoutFix);
  const flaw = await flawOfFix(versions.git, fix, testDiff, answer.finding);
  if (flaw) return { unproven: `The fix by ${member} ${flaw}.` };

  const command = inAnyCopy(answer.command, copy);
  const timeoutMs = Math.min(panel.timeoutSeconds, TEST_SECONDS) * 1000;
  const plan = { setup: panel.change.project?.setup, commands: [command], timeoutMs, keepsAllOutput: true };
  const checker = new Checker(panel.hub, { start, versions, runner, plan, signal: panel.context.signal });
  let outputs = { before: '', after: '' };
  for (let trial = 1; trial <= TRIALS; trial++) {
    const unproven = (why: string): { unproven: string } => ({
      unproven: `The test by ${member} ${trial > 1 ? 'gives different results from run to run' : why}.`,
    });
    const before = await checker.run(withoutFix, { onCommand: () => report('running its test without the fix') });
    if (before.unstarted)
      return unproven(`cannot run: \`${before.unstarted.command}\` ${describeCheck(before.unstarted)}`);
    if (allPassed(before.results)) return unproven('passes without the fix');
    const after = await checker.run(withFix, { onCommand: () => report('running its test with the fix') });
    if (!allPassed(after.results)) return unproven('fails with the fix too');
    outputs = { before: outputOf(before), after: outputOf(after) };
  }

  // A command that passes although the test is no longer even code does not run that test.
  const id = (await versions.git(['hash-object', '-w', '--stdin'], { input: NO_CODE })).stdout.trim();
  const spoilt = test.map(({ before, after }) => ({ before, after: after && { ...after, id, link: false } }));
  if (await checker.passes(await versions.compose([...fix, ...spoilt]), () => report('checking that its test is run')))
    return { unproven: `The command by ${member} does not run its test.` };

  const names = (files: Edit[]): string[] => files.map((edit) => fromCwd(start, pathOf(edit)));
  const show = (diff: string): string => clip(panel.hub.redact(diff), DIFF_CHARS);
  const shown = {
    tests: names(test),
    test: show(testDiff),
    fixedFiles: names(fix),
    fix: show(await diffTo(withoutTest)),
  };
  return { proof: { runId: run.runId, member, command, ...outputs, ...shown } };
}

/**
 * What the prover names, and whatever else looks like a test: were a test's helper taken for the fix, the test would fail
 * merely for the lack of it. The file of the finding is never a test, or the fix would be there in both runs.
 */
function testEditMatcher(
  { root, cwd, tree }: PrivateCopy,
  { finding, tests, command }: ProverAnswer,
  patterns?: string[],
): (edit: Edit) => boolean {
  const prefix = relativePosix(root, cwd);
  const named = new Set(
    tests
      .map((path) => path.trim().replace(/::.*|\/$/, ''))
      .flatMap((path) =>
        isAbsolute(path) ? [relativePosix(tree, path)] : [posix.join(prefix, path), posix.normalize(path)],
      ),
  );
  const roleOf = roleByPath({ tests: patterns, commands: [command], prefix });
  return (edit) => {
    const path = pathOf(edit);
    return path !== posix.join(prefix, finding.file) && (isAtOrBelow(named, path) || roleOf(path) !== 'code');
  };
}

/** An agent knows its copy by its absolute path, but the test runs in other copies, and later in the user's checkout. */
function inAnyCopy(command: string, { root, cwd, tree }: PrivateCopy): string {
  const top = relativePosix(cwd, root) || '.';
  return [tree, root].reduce(
    (text, folder) => text.replaceAll(join(folder, relativePosix(root, cwd)), '.').replaceAll(folder, top),
    command,
  );
}

function outputOf({ results }: CheckRun): string {
  const { output = '', timedOut } = results.at(-1) ?? {};
  return tail(timedOut ? `${output}\n[It did not end in time.]`.trim() : output, OUTPUT_CHARS);
}
