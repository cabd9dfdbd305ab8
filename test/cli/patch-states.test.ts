import { expect, test } from 'vitest';
import { applyRunOrSolve } from '../../src/workflows/history/apply-solve.js';
import { lacks } from '../support/capabilities.js';
import { CONFIRMED, MATH, reviewBench, SIGN } from '../workflows/review-bench.js';
import { byMember, FAILING_TEST, LUCKY, NEGATIVES, RIGHT, solveBench, writes } from '../workflows/solve-bench.js';
import { shown } from './shown.js';

test('a solve and its candidates say what has become of each patch, and give the command that fits', async () => {
  const { hub, solve } = solveBench({ right: writes({ ...RIGHT, ...NEGATIVES }), lucky: writes(LUCKY) }, FAILING_TEST);
  const result = await solve();
  const { runId } = result;
  const [right, lucky] = ['right', 'lucky'].map((member) => byMember(result)[member].runId);
  const expectShown = async (id: string, ending: string, onPage: string[]) => {
    const { terminal, page } = await shown(hub, id);
    expect(terminal.replace(/ +/g, ' ').trimEnd().slice(-ending.length)).toBe(ending);
    expect(page.match(/The patch (?:is|was) [^\n]*/g) ?? []).toEqual(onPage);
  };
  const read = (id: string) => `Read it: local-agent-hub show ${id} --part diff`;
  const apply = (id: string) => `local-agent-hub apply ${id}`;
  const applied = (id: string) => `The patch is applied. Take it back with ${apply(id)} --undo`;
  const undone = (id: string) => `The patch was taken back. Apply it again with ${apply(id)}`;
  const discarded = (id: string) => `The patch was discarded. Read it with local-agent-hub show ${id} --part diff`;
  const withColon = (advice: string) => advice.replace(' with ', ' with: ');

  await expectShown(runId, `${read(runId)}\nApply it: ${apply(runId)}`, [
    `The patch is waiting. Apply it with ${apply(right)}`,
  ]);

  await applyRunOrSolve(hub, runId, 'apply');
  await expectShown(runId, `The patch of right is applied.\n${read(runId)}\nTake it back: ${apply(runId)} --undo`, [
    applied(right),
  ]);
  await expectShown(right, withColon(applied(right)), [applied(right)]);
  // Its copy is gone, and its patch is kept.
  await expectShown(lucky, `Apply it with: ${apply(lucky)}`, [`The patch is waiting. Apply it with ${apply(lucky)}`]);

  await applyRunOrSolve(hub, runId, 'undo');
  await expectShown(runId, `The patch of right was taken back.\n${read(runId)}\nApply it again: ${apply(runId)}`, [
    undone(right),
  ]);
  await expectShown(right, withColon(undone(right)), [undone(right)]);

  await applyRunOrSolve(hub, right, 'discard');
  await expectShown(runId, `Drop them all: ${apply(runId)} --discard`, [discarded(right)]);
  await expectShown(right, withColon(discarded(right)), [discarded(right)]);

  await applyRunOrSolve(hub, lucky, 'apply');
  await expectShown(runId, `The patch of lucky is applied.\n${read(lucky)}\nTake it back: ${apply(lucky)} --undo`, [
    discarded(right),
    applied(lucky),
  ]);

  await applyRunOrSolve(hub, lucky, 'undo');
  await applyRunOrSolve(hub, runId, 'discard');
  const compare = `Compare them: local-agent-hub report ${runId} --out solve.html`;
  await expectShown(runId, `All patches were discarded.\n${compare}`, [discarded(right), discarded(lucky)]);
});

test.skipIf(lacks('bubblewrap'))('a proof that is applied is no longer offered', async () => {
  const files = {
    'math.js': MATH.replace('a - b', 'a + b'),
    'sum.test.js': "require('node:assert').equal(require('./math.js').sum(1, 1), 2);\n",
  };
  const proves = { files, command: 'node sum.test.js', tests: ['sum.test.js'] };
  const { hub, review } = reviewBench(
    { alpha: { finds: [SIGN], proves }, beta: { judges: { [SIGN.title]: CONFIRMED }, proves } },
    { AGENT_ALLOW_WRITE: 'true', AGENT_SANDBOX: 'auto' },
  );
  const { runId, findings } = await review({ verify: 'prove' });
  const proofId = findings[0].proof.runId;
  for (const text of Object.values(await shown(hub, runId)))
    expect(text).toMatch(new RegExp(`apply the test and the fix with \`?local-agent-hub apply ${proofId}`));

  await applyRunOrSolve(hub, proofId, 'apply');
  for (const text of Object.values(await shown(hub, runId))) {
    expect(text).toMatch(new RegExp(`is applied. Take it back with \`?local-agent-hub apply ${proofId} --undo`));
    expect(text).not.toContain('apply the test and the fix');
  }
});
