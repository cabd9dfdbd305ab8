import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findFlaky } from '../../src/workflows/solve/baseline.js';
import { noEvidence } from '../../src/workflows/solve/candidate.js';
import { changesTestSettings } from '../../src/workflows/solve/manifests.js';
import { concludeSolve } from '../../src/workflows/solve/outcome.js';
import { givesUp } from '../../src/workflows/solve/prompt.js';
import { roleByPath } from '../../src/workflows/checks/test-files.js';

test.each(
  Object.entries({
    test: 'test/a.js Tests/A.cs src/a.test.tsx pkg/a_test.go test_a.py src/__snapshots__/a.snap src/test/java/A.java spec/a_spec.rb test.js',
    config:
      'conftest.py tests/conftest.py .mocharc.yml web/vitest.config.mts Makefile .npmrc pytest.py lib/node_modules/a/index.js web/go.sh web/scripts/check.py web/server.js',
    code: 'src/latest.js contest.py src/testing.py src/pytest/main.py web/src/a.py test.log README.md go.sh package.json src/attestation/a.go',
  }).flatMap(([role, paths]) => paths.split(' ').map((path) => [path, role])),
)('%s is %s', (path, role) => {
  const commands = ['CI=1 ./go.sh && node server.js', 'python3 -u "scripts/check.py"', 'python -m mypy src/a.py'];
  expect(roleByPath({ commands, prefix: 'web' })(path)).toBe(role);
});

test.each([
  [
    'package.json',
    '{"scripts":{"test":"mocha"}}',
    '\uFEFF{ "version": "2",\r\n "scripts": { "test": "mocha" } }',
    false,
  ],
  ['package.json', '{"scripts":{"test":"mocha"}}', '{"scripts":{"test":"mocha","pretest":"rm -r test"}}', true],
  ['package.json', '{}', '{"jest":{"testMatch":[]}}', true],
  ['package.json', '{}', '{', true],
  ['lib/package.json', '', '{"type":"module"}', false],
  ['pyproject.toml', '[project]\nversion = "1"', '[project]\nversion = "2"', false],
  ['pyproject.toml', '', '[tool.pytest.ini_options]\naddopts = "--co"', true],
  ['setup.cfg', '[metadata]\nname = a\n', '[metadata]\nname = b\n', false],
  ['setup.cfg', '[metadata]\n', '[metadata]\n[tool:pytest]\naddopts = --co\n', true],
  ['Cargo.toml', '[package]', '[package]\nautotests = false', true],
])('%s from %j to %j changes how tests run: %s', (path, before, after, expected) => {
  expect(changesTestSettings(path, Buffer.from(before), Buffer.from(after))).toBe(expected);
});

test('a project that lists its tests can have the program that a check starts mended', () => {
  const roleOf = roleByPath({ commands: ['node server.js', './check.sh'], prefix: '', tests: ['test'] });
  expect(['server.js', 'check.sh'].map(roleOf)).toEqual(['code', 'config']);
});

test('an agent gives up only in the words that it was given', () => {
  const answers = ['CANNOT BE DONE: no', '**Cannot be done**: no', 'Cannot be done with sort(), so: fixed.', null];
  expect(answers.map(givesUp)).toEqual([true, true, false, false]);
});

const check = (passed: boolean) => ({ command: 'test', passed, exitCode: passed ? 0 : 1, durationMs: 1 });
const candidateWith = (evidence, index = 0) => ({
  ...noEvidence(),
  member: `m${index}`,
  runId: `run-${index}`,
  status: 'succeeded',
  changedFiles: ['a'],
  warnings: [],
  ...evidence,
});
const conclude = (baseline, candidates) =>
  concludeSolve({ runId: '', cwd: '', warnings: [], reviewUsages: [], baseline, candidates });

test('a check that passes on its second run of the starting state is no check that a patch has fixed', async () => {
  const baseline = { checks: [check(false)] };
  const flakyIf = (passed) => findFlaky({ run: async () => ({ results: [check(passed)] }) } as any, '', baseline);
  const candidates = [candidateWith({ passed: true, passedOriginalTests: true })];
  expect(conclude({ ...baseline, flaky: await flakyIf(false) }, candidates).recommended).toBe('run-0');
  expect(conclude({ ...baseline, flaky: await flakyIf(true) }, candidates).recommended).toBeNull();
});

test('whatever the evidence, only the first can be recommended, and only with a passing patch that turns something', () => {
  const verdict = fc.option(fc.boolean());
  const evidence = fc.record({
    passed: verdict,
    passedOriginalTests: verdict,
    testsFailOnStart: verdict,
    codeLines: fc.nat(3),
    crossChecks: fc.array(fc.record({ member: fc.constant('other'), passed: fc.boolean() }), { maxLength: 2 }),
  });
  const property = fc.property(fc.boolean(), fc.array(evidence, { minLength: 1, maxLength: 4 }), (startPasses, all) => {
    const { candidates, recommended, reason } = conclude({ checks: [check(startPasses)] }, all.map(candidateWith));
    const earns = ({ passed, passedOriginalTests, testsFailOnStart, crossChecks }) =>
      passed &&
      passedOriginalTests !== null &&
      (!startPasses || testsFailOnStart) &&
      (passedOriginalTests || crossChecks.some((each) => each.passed));
    expect(recommended).toBe(candidates.some(earns) ? candidates[0].runId : null);
    if (recommended) expect(earns(candidates[0])).toBeTruthy();
    for (const { member } of candidates) expect(reason).toContain(member);
  });
  fc.assert(property, { seed: 14, numRuns: 500 });
});
