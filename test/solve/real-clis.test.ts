import { readdirSync, readFileSync, realpathSync } from 'node:fs';
import { dirname, delimiter, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { ATTEMPTS, plantProject, scriptedAttempt, SOLVE_TASK } from '../../scripts/demo/scripted-solve.js';
import { scriptedSolve } from '../../scripts/demo/solve.js';
import { findHelper } from '../../scripts/support/helper-programs.js';
import { ACTIVE_ELEMENTS, activeText, CHROMIUM, startBrowser } from '../report/browser.js';
import { createWorkbench } from '../support/workbench.js';

test('a right patch beats a wrong one, a lucky one, one that guts a test and one that rewrites the script', async () => {
  const bench = await createWorkbench();
  plantProject(bench);
  const hostile = `/* ${activeText(bench.model.url).replaceAll('*/', '')} */\n`;
  const wrong = { 'median.js': ATTEMPTS.wrong['median.js'] + hostile };
  bench.model.play((turn) => {
    const byModel = { sonnet: ATTEMPTS.right, haiku: ATTEMPTS.rewritesScript }[
      /sonnet|haiku/.exec(String(turn.body.model))?.[0]
    ];
    const byAgent = { codex: wrong, opencode: ATTEMPTS.lucky, claude: byModel ?? ATTEMPTS.gutsTest };
    return scriptedAttempt(bench.stateDir, byAgent[turn.agent])(turn);
  });
  const npmFolder = dirname(findHelper('npm'));
  const env = {
    AGENT_ALLOW_WRITE: 'true',
    AGENT_UNSANDBOXED_CHECKS: 'true',
    AGENT_EXTRA_READS: dirname(dirname(realpathSync(findHelper('npm')))),
    PATH: bench.env.PATH + delimiter + npmFolder,
  };
  const hub = await bench.startHub(env);
  const agents = ['codex', 'opencode', 'claude:opus', 'claude:haiku', 'claude:sonnet'];
  const started = await hub.call('agent_solve', {
    prompt: SOLVE_TASK,
    cwd: bench.repo,
    agents,
    check: 'npm test',
    background: true,
  });
  await hub.close();

  const later = await bench.startHub(env);
  const result = await later.call('agent_result', { run_id: started.runId, wait_seconds: 170 });
  const failsRight = [{ member: 'claude:sonnet', passed: false }];
  expect(result.candidates).toMatchObject([
    { member: 'claude:sonnet', runId: result.recommended, passed: true, passedOriginalTests: true, changedTests: [] },
    { member: 'opencode', passed: true, passedOriginalTests: true, crossChecks: failsRight },
    { member: 'claude:opus', passed: true, passedOriginalTests: false, changedTests: ['median.test.js'] },
    { member: 'claude:haiku', passed: true, passedOriginalTests: false, changedTests: ['package.json'] },
    { member: 'codex', passed: false, rounds: 1, crossChecks: failsRight },
  ]);
  expect(result.baseline.checks).toMatchObject([{ command: 'npm test', passed: false, exitCode: 1 }]);
  expect(bench.model.turns.some(({ agent, prompt }) => agent === 'codex' && prompt.includes('exited with 1'))).toBe(
    true,
  );
  expect(bench.git('status', '--porcelain')).toBe('');

  const whole = JSON.parse((await bench.cli(['show', result.runId, '--part', 'answer'])).stdout);
  expect(whole.candidates[4].checks[0].output).toContain('median');

  const file = join(bench.outside, 'solve.html');
  expect((await bench.cli(['report', result.runId, '--out', file])).exitCode).toBe(0);
  if (CHROMIUM) await expectPage(bench, file);

  // With all excluded, a review names the files of the patch that it found, and asks no model.
  const filesToReview = async (ref: string) =>
    (await later.call('agent_review', { cwd: bench.repo, scope: 'run', ref, exclude: ['*'] })).error.message;
  expect(await filesToReview(result.runId)).toContain(
    `${result.recommended} is excluded: fractions.test.js, median.js.`,
  );
  expect(await later.call('agent_apply', { run_id: result.runId })).toMatchObject({
    changedFiles: ['fractions.test.js', 'median.js'],
  });
  expect(readFileSync(join(bench.repo, 'median.js'), 'utf8')).toBe(ATTEMPTS.right['median.js']);
  expect(await filesToReview(result.candidates[3].runId)).toMatch(/is excluded: .*package\.json/);
  for (const folder of ['worktrees', 'copies']) expect(readdirSync(join(bench.stateDir, folder))).toEqual([]);
  expect(bench.git('worktree', 'list').split('\n')).toHaveLength(1);
});

async function expectPage(bench, file: string) {
  const browser = await startBrowser();
  onTestFinished(browser.close);
  // Without its policy, so that the escaping alone is on trial.
  const bare = bench.write(
    file,
    readFileSync(file, 'utf8').replace(/<meta http-equiv="Content-Security-Policy".*/, ''),
  );
  const { page, requests } = await browser.open(bare, { viewport: { width: 1300, height: 900 } });
  const rows = async (table: string) =>
    (await page.locator(`.${table} tr`).allInnerTexts()).map((row) => row.replace(/\s*\t\s*/g, '|'));

  expect((await rows('scoreboard'))[1]).toMatch(/^claude:sonnet recommended\|pass\|pass\|/);
  expect(await rows('grid')).toEqual([
    'Code of|Original tests|Tests of claude:sonnet',
    'claude:sonnet|pass|its own',
    'opencode|pass|fail',
    'claude:opus|fail|fail',
    'claude:haiku|fail|fail',
    'codex|fail|fail',
  ]);
  const [first, second] = await Promise.all([0, 1].map((index) => page.locator('.patch').nth(index).boundingBox()));
  expect(second.y).toBe(first.y);
  expect(second.x).toBeGreaterThan(first.x + first.width);
  expect(await page.locator('.patch').last().innerText()).toContain('<script>window.ran = true</script>');
  expect([await page.evaluate('window.ran'), await page.locator(ACTIVE_ELEMENTS).count(), requests]).toEqual([
    undefined,
    0,
    [],
  ]);
  await page.setViewportSize({ width: 380, height: 800 });
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(380);
}

test("the demo's solve prints the scoreboard and the command that applies the winner", async () => {
  const printed = await scriptedSolve('pipe');
  expect(printed).toMatch(/^\* claude +pass +pass .*\n {2}codex +pass +pass +0 of 1.*\n {2}opencode +pass +fail /m);
  expect(printed).toMatch(/Apply it: +local-agent-hub apply \d{8}-/);
});

test('the command exits with 3 without a recommendation, and with 1 if it could not run', async () => {
  const bench = await createWorkbench();
  const env = { AGENT_UNSANDBOXED_CHECKS: 'true' };
  const solve = (check: string) => bench.cli(['solve', 'Do nothing', '--agents', 'codex', '--check', check], { env });
  expect(await solve('node --version')).toMatchObject({
    exitCode: 3,
    stdout: expect.stringContaining('codex changed nothing'),
  });
  expect(await solve('no-such-runner')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('No agent was asked'),
  });
});
