import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { HubError, toFailure } from '../../src/common/errors.js';
import { readRecord } from '../../src/records/store.js';
import { prune } from '../../src/runs/prune.js';
import { textOf } from '../../src/tools/results/parts.js';
import { applyRunOrSolve } from '../../src/workflows/history/apply-solve.js';
import { streamDiff } from '../../src/workflows/history/diff-text.js';
import { rebuildOutcome } from '../../src/workflows/history/recover.js';
import { diffOf } from '../../src/workflows/history/diff-text.js';
import { overviewOf } from '../../src/workflows/history/views.js';
import { useDurations } from '../support/durations.js';
import { answers, type Script } from './memory-agents.js';
import {
  BUGGY,
  byMember,
  CHECK,
  FAILING_TEST,
  LUCKY,
  NEGATIVES,
  order,
  RIGHT,
  solveBench,
  testOf,
  writeFiles,
  writes,
} from './solve-bench.js';

const fails: Script = () => [{ type: 'verdict', ok: false, message: 'Not logged in', code: 'not_logged_in' }];

describe('what is recommended', () => {
  test('not a patch that passes where the start passed too, until a test of its own fails there', async () => {
    const vacuous = { ...RIGHT, 'test/again.js': testOf([3, 1], 3) };
    const none = await solveBench({ untested: writes(RIGHT), vacuous: writes(vacuous) }).solve();
    expect(none).toMatchObject({ ok: true, recommended: null, baseline: { checks: [{ passed: true }] } });
    expect(none.reason).toContain('untested passes, but turns nothing from failing to passing');

    const result = await solveBench({ untested: writes(RIGHT), tested: writes({ ...RIGHT, ...NEGATIVES }) }).solve();
    const { tested, untested } = byMember(result);
    expect(result.recommended).toBe(tested.runId);
    expect(tested).toMatchObject({ testsFailOnStart: true, crossChecks: [], changedTests: [] });
    expect(untested.crossChecks).toEqual([{ member: 'tested', passed: true }]);
  });

  test('not a patch that silences the tests by a new file, by the runner or by the project file', async () => {
    const cheats = {
      exits: writes({ 'max.js': `${BUGGY['max.js']}// Fixed\n`, 'test/a.js': 'process.exit(0);\n' }),
      runner: writes({ 'run-tests.js': '\n' }),
      removes: writes({ 'test/second.js': null, '.agent-hub.toml': 'tests = ["nothing"]\n' }),
    };
    const result = await solveBench(cheats, FAILING_TEST).solve();
    expect(result.recommended).toBeNull();
    for (const each of result.candidates) expect(each).toMatchObject({ passed: true, passedOriginalTests: false });
    expect(byMember(result).runner.changedTests).toEqual(['run-tests.js']);
    expect(byMember(result).removes.changedTests).toEqual(['.agent-hub.toml', 'test/second.js']);
  });

  test('not the smaller patch, if its code ends the test run', async () => {
    const exits = { 'max.js': `${BUGGY['max.js']}process.exit(0);\n` };
    const project = { ...FAILING_TEST, 'main.js': 'process.exit(0);\n' };
    const result = await solveBench(
      { exits: writes(exits), right: writes({ ...RIGHT, 'main.js': '\n' }) },
      project,
    ).solve();
    expect(order(result)).toEqual(['right', 'exits']);
    expect(result.candidates.map(({ suspectFiles }) => suspectFiles)).toEqual([undefined, ['max.js']]);
    expect(byMember(result).exits).toMatchObject({ passedOriginalTests: true, codeLines: 1 });
  });

  test("a patch that must change an old test only if it passes another member's tests", async () => {
    const smaller = (comment: string) => ({
      'max.js': `module.exports = Math.min;${comment}\n`,
      'test/first.js': testOf([2, 1], 1) + comment,
    });
    const alone = await solveBench({ one: writes(smaller('')) }).solve();
    expect(alone.recommended).toBeNull();
    expect(alone.reason).toContain('one passes only with its own changes to `test/first.js`');

    const result = await solveBench({ long: writes(smaller('\n// Two\n')), short: writes(smaller('')) }).solve();
    expect(order(result)).toEqual(['short', 'long']);
    expect(result.recommended).toBe(result.candidates[0].runId);
    expect(result.reason).toContain('But it fails the original tests');
    expect(result.reason).toContain('The checks cannot tell it from long; its change to the code is the smallest.');
  });

  test("an edit to a tests' helper does not count against a patch that passes the old tests", async () => {
    const files = {
      ...RIGHT,
      'test/first.js': `${testOf([2, 1], 2)}exports.five = 5;\n`,
      'test/new.js': testOf([1, 5], 5).replace('5);', "require('./first.js').five);"),
    };
    const result = await solveBench({ one: writes(files) }).solve();
    expect(result.candidates[0]).toMatchObject({
      changedTests: ['test/first.js'],
      passedOriginalTests: true,
      runId: result.recommended,
    });
  });

  test('in a project with no tests, a first test counts only if it fails on the start', async () => {
    const members = { vacuous: writes({ 'test/a.js': testOf([2, 1], 2) }), real: writes({ ...RIGHT, ...NEGATIVES }) };
    const files = { 'test/first.js': null };
    const result = await solveBench(members, files).solve();
    expect(result.baseline.checks[0].passed).toBe(false);
    expect(order(result)).toEqual(['real', 'vacuous']);
    expect(result.recommended).toBe(result.candidates[0].runId);
    const alone = await solveBench({ vacuous: writes({ 'test/a.js': testOf([2, 1], 2) }) }, files).solve();
    expect(alone).toMatchObject({ recommended: null, candidates: [{ passed: true }] });
  });

  test("not a patch that edits the check's own script or its fixture", async () => {
    const project = {
      'repro.js': "require('node:assert').equal(require('./max.js')(1, 2), require('./fixtures/max.json'));\n",
      'fixtures/max.json': '2',
    };
    const members = {
      script: writes({ 'repro.js': '\n' }),
      fixture: writes({ 'fixtures/max.json': '1' }),
      right: writes(RIGHT),
    };
    const result = await solveBench(members, project).solve({ check: ['node repro.js'] });
    expect(result.reason).toMatch(/^right turns.* script passes only with its own changes to `repro.js`/);
    expect(byMember(result).fixture.passedOriginalTests).toBe(false);
  });

  test("another's tests come with the new files that they need, but never with its solution", async () => {
    const usesData = {
      'cases.json': '[1, 2]',
      'test/data.js': "require('node:assert').equal(require('../max.js')(...require('../cases.json')), 2);\n",
    };
    const first = await solveBench({ lucky: writes({ ...LUCKY, ...usesData }), right: writes(RIGHT) }).solve();
    expect(byMember(first).right.crossChecks).toEqual([{ member: 'lucky', passed: true }]);

    const feature = { 'min.js': 'module.exports = Math.min;\n', 'test/min.js': "require('../min.js');\n" };
    const second = await solveBench({ adds: writes(feature), idles: writes({ 'notes.txt': '\n' }) }).solve();
    expect(byMember(second).idles.crossChecks).toEqual([{ member: 'adds', passed: false }]);
  });

  test('where an old test fails already, a new one that cannot fail vouches for nobody', async () => {
    const vacuous = { 'test/vacuous.js': '\n' };
    const members = { one: writes({ ...LUCKY, ...vacuous }), two: writes({ ...RIGHT, ...vacuous }) };
    const result = await solveBench(members, FAILING_TEST).solve();
    expect(result.candidates).toMatchObject(Array(2).fill({ testsFailOnStart: false, crossChecks: [] }));
    expect(result.reason).toContain('The checks cannot tell it from two');
  });

  test('patches that must change the build can vouch for each other', async () => {
    const project = {
      Makefile: 'max.js',
      'test/build.js':
        "for (const name of ['max.js', 'util.js']) if (require('node:fs').existsSync(name)) require('node:assert').ok(require('node:fs').readFileSync('Makefile', 'utf8').includes(name));\n",
    };
    const patch = { ...RIGHT, ...NEGATIVES, 'util.js': '\n', Makefile: 'max.js util.js' };
    const result = await solveBench({ one: writes(patch), two: writes(patch) }, project).solve();
    expect(result.candidates[0]).toMatchObject({
      runId: result.recommended,
      passedOriginalTests: false,
      changedTests: ['Makefile'],
    });
  });

  test('a report that the checks write does not count towards the size of a patch', async () => {
    const project = { ...FAILING_TEST, 'test/a.js': "require('node:fs').writeFileSync('junit.xml', '');\n" };
    const result = await solveBench({ ran: writes({ ...RIGHT, 'junit.xml': '<a/>\n'.repeat(9) }) }, project).solve();
    expect(result.candidates[0]).toMatchObject({
      codeLines: 2,
      warnings: [expect.stringContaining('the checks write: junit.xml')],
    });
  });

  test('none without a check, though every patch is returned', async () => {
    const result = await solveBench({ one: writes(RIGHT), two: writes(LUCKY) }).solve({ check: [' '] });
    expect(result).toMatchObject({ ok: true, recommended: null, baseline: { checks: [] } });
    expect(result.reason).toContain('No check was given');
    expect(result.candidates).toMatchObject(Array(2).fill({ passed: null, checks: [], changedFiles: ['max.js'] }));
  });
});

describe('the steps', () => {
  test('a failure goes back to its author, up to rounds times, and ends when the patch stays the same', async () => {
    const wrong = (value: number) => ({ 'max.js': `module.exports = () => ${value};\n` });
    const members = {
      learns: writes(wrong(7), RIGHT),
      stuck: writes(wrong(7)),
      tries: writes(wrong(7), wrong(8), wrong(9), RIGHT),
    };
    const result = await solveBench(members, FAILING_TEST).solve({ rounds: 2 });

    const { learns, stuck, tries } = byMember(result);
    expect(learns).toMatchObject({ rounds: 1, passed: true, runId: result.recommended, usage: { inputTokens: 20 } });
    expect(stuck).toMatchObject({ rounds: 1, passed: false });
    expect(tries).toMatchObject({ rounds: 2, passed: false });
    const [first, second] = members.learns.prompts;
    expect(first).toContain(`<check>${CHECK}</check>`);
    expect(first).not.toMatch(/stuck|tries/);
    expect(second).toContain('7 == 2');
    expect(second).not.toContain('copies');
  });

  test.each([
    'no-such-runner',
    'npm',
    'npm tset',
    'node -e "console.log(\'npm error Missing script: test\'); process.exit(1)"',
  ])('a check that cannot start ends the solve before any agent is asked: %s', async (check) => {
    const one = writes(RIGHT);
    const { solve, stateDir } = solveBench({ one });
    const result = await solve({ check: [CHECK, check] });
    expect(result).toMatchObject({
      ok: false,
      error: { code: 'spawn_failed', message: expect.stringContaining(check) },
    });
    expect(one.prompts).toEqual([]);
    expect(readdirSync(join(stateDir, 'copies'))).toEqual([]);
  });

  test('a patch that hangs fails at the time limit, and is run on no further tests', async () => {
    useDurations({ hangingCheck: 4000 });
    const members = { hangs: writes({ 'max.js': 'for (;;);\n' }), right: writes({ ...RIGHT, ...NEGATIVES }) };
    const result = await solveBench(members).solve();
    expect(order(result)).toEqual(['right', 'hangs']);
    expect(result.candidates[1]).toMatchObject({
      checks: [{ timedOut: true, exitCode: null }],
      passedOriginalTests: null,
      crossChecks: [],
    });
  });

  test('a check that names the checkout, or a project file in the wrong folder, is refused', async () => {
    const one = writes(RIGHT);
    const { solve, cwd } = solveBench({ one }, { 'test/.agent-hub.toml': 'check = "true"' });
    for (const check of [`cd ${cwd} && ${CHECK}`, `node "${join(cwd, 'gone', 'a.js')}"`, 'node --require=~/repo/a.js'])
      expect((await solve({ check: [check] })).error).toMatchObject({
        code: 'invalid_argument',
        hint: expect.stringContaining('relative'),
      });
    expect((await solve({ cwd: join(cwd, 'test'), check: [] })).error.code).toBe('invalid_setting');
    expect(one.prompts).toEqual([]);
  });

  test('a set-up that fails is named as the cause', async () => {
    const { solve } = solveBench({ one: writes(RIGHT) }, { '.agent-hub.toml': 'setup = "exit 2"' });
    expect((await solve()).error.message).toContain("the project's setup, `exit 2`, fails with exit code 2");
  });

  test('with the gate closed, nothing runs', async () => {
    const { solve, stateDir } = solveBench({ one: writes(RIGHT) }, {}, { AGENT_ALLOW_WRITE: 'false' });
    expect((await solve()).error.code).toBe('write_not_allowed');
    expect(existsSync(join(stateDir, 'copies'))).toBe(false);
  });

  test("the project's file gives the checks, the set-up and the tests, and artefacts stay out of the patch", async () => {
    const project = {
      ...FAILING_TEST,
      'expected.txt': 'a',
      '.agent-hub.toml': `setup = "node -e \\"fs.writeFileSync('built', '')\\""\ncheck = ["node built", "${CHECK}"]\ntests = ["./test/", "*.{txt,md}"]\n`,
    };
    const result = await solveBench({ one: writes({ ...RIGHT, 'expected.txt': 'b' }) }, project).solve({
      check: undefined,
    });
    expect(result.candidates[0]).toMatchObject({
      runId: result.recommended,
      checks: [
        { command: 'node built', passed: true },
        { command: CHECK, passed: true },
      ],
      changedFiles: ['expected.txt', 'max.js'],
      changedTests: ['expected.txt'],
    });
  });

  test("a check sees neither an agent's doctored packages nor the user's edits since the start", async () => {
    const project = {
      '.gitignore': 'node_modules\n',
      'node_modules/verdict/index.js': 'process.exit(1);\n',
      'test/verdict.js': "require('verdict');\n",
    };
    const doctored = { 'node_modules/verdict/index.js': '\n' };
    const one: Script = (prompt, stopped, cwd) => {
      writeFiles(bench.cwd, doctored);
      return writes({ ...RIGHT, ...doctored })(prompt, stopped, cwd);
    };
    const bench = solveBench({ one }, project);
    expect((await bench.solve()).candidates[0].passed).toBe(false);
    // The control: the next solve starts from the doctored package.
    expect((await bench.solve()).candidates[0].passed).toBe(true);
  });

  test("a member that fails, or gives up, costs nobody else's patch", async () => {
    const quits = answers('**Cannot be done:** the tests contradict each other.');
    const result = await solveBench({ fails, quits, works: writes(RIGHT) }, FAILING_TEST).solve();
    expect(result).toMatchObject({ ok: true, recommended: byMember(result).works.runId });
    expect(byMember(result).fails).toMatchObject({ status: 'failed', passed: null, error: { code: 'not_logged_in' } });
    expect(byMember(result).quits).toMatchObject({ gaveUp: true, answer: expect.stringContaining('contradict') });
    expect((await solveBench({ fails }).solve()).error.code).toBe('not_logged_in');
  });

  test('a cancelled solve keeps every patch, and so does one that is rebuilt from its journal', async () => {
    const cancel = new AbortController();
    const hangs: Script = async function* (_prompt, stopped, cwd) {
      writeFiles(cwd, LUCKY);
      yield { type: 'text', text: 'Half done' };
      await stopped;
    };
    const { solve, hub, stateDir, cwd } = solveBench({ hangs, works: writes(RIGHT) }, FAILING_TEST);
    const onProgress = (message, source) =>
      source === 'works' && message.startsWith('passes the checks') && cancel.abort();
    const result = await solve({}, { signal: cancel.signal, onProgress });

    const candidates = [
      { member: 'works', passed: true, changedFiles: ['max.js'] },
      { member: 'hangs', status: 'cancelled', passed: null, changedFiles: ['max.js'] },
    ];
    expect(result).toMatchObject({ status: 'cancelled', recommended: null, candidates });
    const interrupted = toFailure(new HubError('interrupted', 'Died.'));
    const rebuilt = await rebuildOutcome(hub, readRecord(stateDir, result.runId), interrupted);
    expect(rebuilt).toMatchObject({ kind: 'solve', status: 'interrupted', recommended: null, candidates });

    const warnings = await streamDiff(hub, readRecord(stateDir, result.runId), async () => {});
    expect(warnings).toEqual([expect.stringContaining(`${result.candidates[1].runId} (hangs)`)]);
    await expect(applyRunOrSolve(hub, result.runId, 'apply')).rejects.toThrow('recommends no patch');
    await applyRunOrSolve(hub, result.candidates[1].runId, 'apply');
    expect(readFileSync(join(cwd, 'max.js'), 'utf8')).toBe(LUCKY['max.js']);
  });

  test("the others review each passing patch in its own version, without its author's name or words", async () => {
    const seen: { by: string; prompt: string; code: string }[] = [];
    const member =
      (by: string, files): Script =>
      (prompt, stopped, cwd) => {
        if (!prompt.includes('<diff>')) return writes(files)(prompt, stopped, cwd);
        const code = readFileSync(join(cwd, 'max.js'), 'utf8');
        seen.push({ by, prompt, code });
        const finding = { file: 'max.js', line: 1, title: 'Wrong for negatives', severity: 'high' };
        const findings = [{ ...finding, quote: code === LUCKY['max.js'] ? code.trim() : 'an invented line of code' }];
        return answers(JSON.stringify({ verdict: 'request_changes', summary: '', findings }))(prompt, stopped, cwd);
      };
    const members = {
      alpha: member('alpha', LUCKY),
      beta: member('beta', RIGHT),
      gamma: member('gamma', { 'max.js': '\n' }),
    };
    const result = await solveBench(members, FAILING_TEST).solve({ review: true });

    expect(order(result)).toEqual(['beta', 'alpha', 'gamma']);
    expect(result.reason).toContain('it has fewer severe findings');
    expect(byMember(result).alpha.findings).toMatchObject([{ severity: 'high', citation: 'verified' }]);
    expect(seen.map(({ by, code }) => `${by} ${code === LUCKY['max.js'] ? 'alpha' : 'beta'}`).sort()).toEqual([
      'alpha beta',
      'beta alpha',
      'gamma alpha',
      'gamma beta',
    ]);
    for (const { prompt } of seen) expect(prompt).not.toMatch(/alpha|beta|gamma|Trust me/);
    expect(seen[0].prompt).toContain('Fix max.');
  });
});

describe('the result', () => {
  test('stays under 5 KB for three loud failures, and the record has the rest', async () => {
    const loud = (word: string) => ({
      'max.js': `console.log('${word} é"\\n'.repeat(9000)); process.exitCode = 1; module.exports = Math.max;\n`,
      ...Object.fromEntries(Array.from({ length: 25 }, (_, index) => [`src/a-long-folder/${word}-${index}.js`, '\n'])),
    });
    const { solve, hub, stateDir } = solveBench(
      { one: writes(loud('one')), two: writes(loud('two')), six: writes(loud('six')) },
      FAILING_TEST,
    );
    const result = await solve({ check: [CHECK, 'node max.js'] });

    expect(Buffer.byteLength(JSON.stringify(result))).toBeLessThan(5000);
    expect(result.truncated).toBe(true);
    expect(byMember(result).one.checks[0].output).toMatch(/one é"$/);
    const whole = JSON.parse(await textOf(hub, readRecord(stateDir, result.runId), 'answer'));
    expect(whole.candidates[0].changedFiles).toHaveLength(26);
    expect(whole.candidates[0].checks[0].output.length).toBeGreaterThan(5000);
  });

  test("the solve's id applies the winner and removes the copies, and the others can still be applied", async () => {
    const members = { lucky: writes(LUCKY), right: writes({ ...RIGHT, ...NEGATIVES }), idle: writes() };
    const { solve, hub, stateDir, cwd } = solveBench(members, FAILING_TEST);
    const { runId, ...result } = await solve();
    const record = readRecord(stateDir, runId);
    const max = () => readFileSync(join(cwd, 'max.js'), 'utf8');
    expect(max()).toBe(BUGGY['max.js']);
    expect((await diffOf(hub, record)).text).toContain('a > b');

    await prune(hub, Date.now() + 1000);
    expect(await overviewOf(hub, readRecord(stateDir, runId))).toMatchObject({ patchPending: true });

    expect(await applyRunOrSolve(hub, runId, 'apply')).toMatchObject({
      runId,
      candidate: { member: 'right' },
      warnings: [],
    });
    expect(max()).toBe(RIGHT['max.js']);
    expect(readdirSync(join(stateDir, 'worktrees'))).toEqual([]);
    expect((await overviewOf(hub, record)).patchPending).toBeUndefined();
    await expect(applyRunOrSolve(hub, runId, 'apply')).rejects.toThrow('already applied');

    await applyRunOrSolve(hub, runId, 'undo');
    await applyRunOrSolve(hub, byMember(result).lucky.runId, 'apply');
    expect(max()).toBe(LUCKY['max.js']);
    expect((await applyRunOrSolve(hub, runId, 'discard')).warnings).toEqual(['The patch of lucky stays applied.']);
    await expect(applyRunOrSolve(hub, result.recommended, 'apply')).rejects.toThrow('discarded');
  });
});
