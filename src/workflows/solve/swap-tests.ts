// A patch that passes its own version of the tests has shown little. Here its code meets tests that it did not write.
import type { Edit } from '../../workspaces/edits.js';
import type { Attempt } from './attempt.js';

/** A member's tests, which fail on the starting state and pass on its own code. */
export interface Suite {
  author: Attempt;
  edits: Edit[];
}

/** Runs a patch's code on the original tests, and its tests on the original code. Resolves to its tests if they tell the two apart. */
export async function trySeparately(attempt: Attempt): Promise<Suite | undefined> {
  const { patch } = attempt;
  if (!patch || !isWorthMoreRuns(attempt)) return undefined;
  let suite: Suite | undefined;
  await attempt.orWarn('Its code and its tests could not be checked apart', async () => {
    // New tests are left out too, since one can end the run early or make the runner skip the others.
    const passedOriginalTests = await attempt.passesWith([...patch.code, ...patch.neededTests], 'original tests');
    attempt.record({ passedOriginalTests });
    // Its tests may need its configuration, which is trusted only if its code does not.
    const edits = [...patch.test, ...(passedOriginalTests ? patch.config : [])];
    const testsFailOnStart =
      patch.test.length > 0 &&
      (await attempt.passesWith([...patch.code, ...edits], 'its own tests')) &&
      !(await attempt.passesWith(edits, 'its tests on the starting state'));
    attempt.record({ testsFailOnStart });
    if (testsFailOnStart) suite = { author: attempt, edits };
  });
  return suite;
}

/** Runs a patch's code on each other member's tests. */
export async function crossCheck(attempt: Attempt, suites: Suite[]): Promise<void> {
  const { patch } = attempt;
  if (!patch || !isWorthMoreRuns(attempt)) return;
  for (const { author, edits } of suites.filter((suite) => suite.author !== attempt)) {
    const { member } = author.candidate;
    await attempt.orWarn(`It could not be run on the tests of ${member}`, async () => {
      const passed = await attempt.passesWith([...patch.code, ...edits], `tests of ${member}`);
      attempt.record({ crossChecks: [...attempt.evidence.crossChecks, { member, passed }] });
    });
  }
}

/** A patch that hangs would sit out the time limit in every further run. */
function isWorthMoreRuns({ evidence: { passed, checks } }: Attempt): boolean {
  return passed !== null && !checks.some(({ timedOut }) => timedOut);
}
