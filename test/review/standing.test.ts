import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { scriptedAttempt } from '../../scripts/demo/scripted-solve.js';
import { CHROMIUM, startBrowser } from '../report/browser.js';
import { createWorkbench } from '../support/workbench.js';
import { answerOf, CONFIRMED, GUARD, MATH, SIGN, standings, ZERO, type Roles } from '../workflows/review-bench.js';

const NAME = {
  ...ZERO,
  line: 3,
  quote: 'exports.ratio = (a, b) => {',
  title: 'Strings are coerced',
  detail: "ratio('4', 2) is 2.",
  severity: 'medium',
};
const TEST = "require('node:assert').equal(require('./math.js').sum(1, 1), 2);\n";

test('the real CLIs refute, prove and remember', async () => {
  const bench = await createWorkbench();
  bench.write('math.js', MATH);
  const invented = {
    ...GUARD,
    reason: 'A type check stops it.',
    quote: "if (typeof a !== 'number') throw new TypeError();",
  };
  const roles: Record<string, Roles> = {
    codex: { finds: [SIGN, NAME], judges: { [ZERO.title]: GUARD } },
    claude: { finds: [ZERO], judges: { [SIGN.title]: CONFIRMED, [NAME.title]: invented } },
  };
  bench.model.play((turn) => {
    if (!turn.prompt.includes('<prove>')) return { text: answerOf(roles[turn.agent], turn.prompt) };
    const files = turn.prompt.includes(SIGN.title)
      ? { 'sum.test.js': TEST, 'math.js': MATH.replace('a - b', 'a + b') }
      : { 'sum.test.js': 'process.exit(1);\n', 'math.js': `${MATH}exports.fixed = true;\n` };
    const answer = { text: JSON.stringify({ command: 'node sum.test.js', tests: ['sum.test.js'] }) };
    return scriptedAttempt(bench.stateDir, files, { existing: ['math.js'], answer })(turn);
  });
  const review = (...args: string[]) => bench.cli(['review', '--agents', 'codex,claude', ...args]);

  const first = JSON.parse((await review('--verify', 'prove', '--json')).stdout);
  expect(standings(first)).toEqual([
    'Sum subtracts: proven',
    'Strings are coerced: uncertain',
    'Division by zero: refuted',
  ]);
  const [sign, name] = first.findings;
  expect(name).toMatchObject({
    reason: expect.stringContaining('not in the reviewed code'),
    unproven: expect.stringContaining('fails with the fix too'),
  });
  expect(new Set([...first.reviewers, ...first.examiners].map(({ sessionId }) => sessionId)).size).toBe(4);
  const { stdout: markdown } = await bench.cli(['show', first.runId]);
  for (const shown of ['1 proven · 1 uncertain · 1 refuted', `+${TEST}`, `apply ${sign.proof.runId}`, '## Refuted'])
    expect(markdown).toContain(shown);
  if (CHROMIUM) await expectPage(bench, first.runId);

  // The refuted finding is critical. It trips an old script, and not one that asks for examiners.
  const turnsSoFar = bench.model.turns.length;
  expect((await review('--previous', 'last', '--fail-on', 'critical')).exitCode).toBe(3);
  expect((await review('--previous', 'last', '--fail-on', 'critical', '--verify', 'examine')).exitCode).toBe(0);
  expect(bench.model.turns).toHaveLength(turnsSoFar);

  expect((await bench.cli(['apply', sign.proof.runId])).exitCode).toBe(0);
  expect(readFileSync(join(bench.repo, 'sum.test.js'), 'utf8')).toBe(TEST);
  const fix = { standing: 'refuted', reason: 'It adds now.', file: 'math.js', quote: 'exports.sum = (a, b) => a + b;' };
  roles.codex = roles.claude = { judges: { [SIGN.title]: fix, [NAME.title]: CONFIRMED } };
  const second = JSON.parse((await review('--previous', first.runId, '--json')).stdout);
  expect(second.fixed).toMatchObject([{ id: sign.id, reason: 'It adds now.' }]);
  expect(second.findings).toMatchObject([
    { id: name.id, progress: 'open', standing: 'confirmed' },
    { standing: 'refuted' },
  ]);
  expect((await bench.cli(['show', second.runId])).stdout).toContain(
    '1 confirmed · 1 refuted · 1 still open · 1 fixed',
  );
});

async function expectPage(bench, runId: string) {
  const file = join(bench.outside, 'review.html');
  await bench.cli([
    'report',
    runId,
    '--out',
    file,
    '--notice',
    'The model was scripted. The CLIs and the test runs are real.',
  ]);
  const browser = await startBrowser();
  onTestFinished(browser.close);
  const { page } = await browser.open(file, { viewport: { width: 1280, height: 1480 } });
  expect(await page.locator('.finding:visible .standing').allInnerTexts()).toEqual(['proven', 'uncertain']);
  expect(await page.locator('.proof').innerText()).toContain('sum(1, 1), 2');
  if (process.env.UPDATE_SCREENSHOT) await page.screenshot({ path: 'docs/images/review.png' });
  await page.getByText('1 refuted finding').click();
  expect(await page.locator('.refuted .examination').innerText()).toContain(GUARD.quote);
}
