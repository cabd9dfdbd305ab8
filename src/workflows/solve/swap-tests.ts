// A patch that passes its own version of the tests has shown little. Here its code meets tests that it did not write.
import { pathOf, type Edit } from '../../workspaces/edits.js';
import { allPassed } from '../checks/checker.js';
import { isBuildFile } from '../checks/test-files.js';
import type { Attempt, Patch } from './attempt.js';
import type { Baseline } from './types.js';

/** A member's tests, which fail on the starting state and pass on its own code. */
export interface Suite {
  author: Attempt;
  edits: Edit[];
  /** Its other new files, which the tests may need. Another patch's file of the same name takes their place. */
  support: Edit[];
}

/** Runs a patch's code on the original tests, and its tests on the original code. Resolves to its tests if they tell the two apart. */
export async function checkCodeAndTestsApart(attempt: Attempt, baseline: Baseline): Promise<Suite | undefined> {
  const { patch } = attempt;
  if (!patch || !isWorthMoreRuns(attempt)) return undefined;
  let suite: Suite | undefined;
  await attempt.orWarn('Its code and its tests could not be checked apart', async () => {
    // New tests are left out too, since one can end the run early or make the runner skip the others.
    const passedOriginalTests = await attempt.passesWith([...patch.code, ...patch.neededTests], 'original tests');
    attempt.record({ passedOriginalTests });
    suite = await findSuite(attempt, patch, baseline);
    attempt.record({ testsFailOnStart: suite !== undefined });
  });
  return suite;
}

async function findSuite(attempt: Attempt, patch: Patch, baseline: Baseline): Promise<Suite | undefined> {
  if (patch.test.length === 0) return undefined;
  // A runner's settings could switch tests off for everybody, so they are trusted only if its code does not need them.
  const config = patch.config.filter(
    (edit) => attempt.evidence.passedOriginalTests === true || isBuildFile(pathOf(edit)),
  );
  const edits = [...patch.test, ...config];
  if (!(await attempt.passesWith([...patch.code, ...edits], 'its own tests'))) return undefined;

  const failsOnStart = async (version: Edit[]): Promise<boolean> => {
    const passes = (more: Edit[]): Promise<boolean> =>
      attempt.passesWith([...version, ...more], 'its tests on the starting state');
    // Where an old test fails already, any new one would seem to fail. So the new ones are also run alone.
    return !(await passes([])) && (allPassed(baseline.checks) || !(await passes(patch.withoutOtherTests)));
  };
  // If the tests pass with its new files alone, those are the solution, which no other patch may borrow.
  const newFiles = patch.code.filter(({ before }) => !before);
  if (await failsOnStart([...newFiles, ...edits])) return { author: attempt, edits, support: newFiles };
  const areSolution = newFiles.length > 0 && (await attempt.passesWith([...newFiles, ...edits], 'its new files'));
  return areSolution && (await failsOnStart(edits)) ? { author: attempt, edits, support: [] } : undefined;
}

/** Runs a patch's code on each other member's tests. */
export async function crossCheck(attempt: Attempt, suites: Suite[]): Promise<void> {
  const { patch } = attempt;
  if (!patch || !isWorthMoreRuns(attempt)) return;
  for (const { author, edits, support } of suites.filter((suite) => suite.author !== attempt)) {
    const { member } = author.candidate;
    await attempt.orWarn(`It could not be run on the tests of ${member}`, async () => {
      const passed = await attempt.passesWith([...support, ...patch.code, ...edits], `tests of ${member}`);
      attempt.record({ crossChecks: [...attempt.evidence.crossChecks, { member, passed }] });
    });
  }
}

/** A patch that hangs would sit out the time limit in every further run. */
function isWorthMoreRuns({ evidence: { passed, checks } }: Attempt): boolean {
  return passed !== null && !checks.some(({ timedOut }) => timedOut);
}
