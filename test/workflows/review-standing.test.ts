import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { HubError, toFailure } from '../../src/common/errors.js';
import { readRecord } from '../../src/records/store.js';
import { applyRun } from '../../src/workflows/history/apply-run.js';
import { applyRunOrSolve } from '../../src/workflows/history/apply-solve.js';
import { rebuildOutcome } from '../../src/workflows/history/recover.js';
import { withoutComments } from '../../src/workflows/review/examine/comments.js';
import { lacks } from '../support/capabilities.js';
import { CONFIRMED, GUARD, MATH, reviewBench, SIGN, standings, ZERO, type Roles } from './review-bench.js';

describe('examining', () => {
  test('is done by the other member, who is not told the author, and puts what is refuted last', async () => {
    const alpha = { finds: [SIGN, ZERO], judges: { [ZERO.title]: CONFIRMED } };
    const { review, turns, hub, stateDir } = reviewBench({
      alpha,
      beta: { judges: { [SIGN.title]: CONFIRMED, [ZERO.title]: GUARD } },
    });
    const result = await review();

    expect(standings(result)).toEqual(['Sum subtracts: confirmed', 'Division by zero: refuted']);
    expect(result.findings[1]).toMatchObject({
      examinedBy: ['beta'],
      reason: GUARD.reason,
      ground: { file: 'math.js', line: 4 },
    });
    expect(result.counts).toMatchObject({ critical: 1, high: 1 });
    const examining = turns.filter(({ role }) => role === 'examine');
    expect(examining.map(({ member }) => member)).toEqual(['beta']);
    expect(examining[0].prompt).not.toContain('alpha');

    const rebuilt = await rebuildOutcome(
      hub,
      readRecord(stateDir, result.runId),
      toFailure(new HubError('interrupted', 'Died.')),
    );
    expect(rebuilt).toMatchObject({
      findings: JSON.parse(JSON.stringify(result.findings)),
      reviewers: [{ member: 'alpha' }, { member: 'beta' }],
    });
  });

  test.each([
    ['if (b !== 0) check(b);', 'not in the reviewed code'],
    ['', 'quoted no code'],
    ['// Callers never pass zero.', 'only a comment'],
    ['Callers never pass zero', 'only a comment'],
    ['return a / b;', "finding's own code"],
    ['5: return a / b;', "finding's own code"],
    ['return a / b;\n};', "finding's own code"],
    ['a / b', "finding's own code"],
    ['};', 'too short'],
  ])('does not believe a refutation that quotes %j', async (quote, why) => {
    const result = await reviewBench({
      alpha: { finds: [ZERO] },
      beta: { judges: { [ZERO.title]: { ...GUARD, quote } } },
    }).review();
    expect(result.findings).toMatchObject([{ standing: 'uncertain', reason: expect.stringContaining(why) }]);
  });

  test("takes the rest of a finding's own line only if that is a guard", async () => {
    const standingOf = async (part: typeof ZERO, quote: string) =>
      (
        await reviewBench({
          alpha: { finds: [part] },
          beta: { judges: { [ZERO.title]: { ...GUARD, quote } } },
        }).review()
      ).findings[0].standing;
    expect(await standingOf({ ...ZERO, quote: 'a / b' }, ZERO.quote)).toBe('uncertain');
    expect(await standingOf({ ...ZERO, line: 4, quote: 'return null;' }, GUARD.quote)).toBe('refuted');
  });

  test('takes a guard that is quoted with a comment, or with the line that it guards', async () => {
    for (const quote of [MATH.split('\n').slice(1, 4).join('\n'), `${GUARD.quote}\n${ZERO.quote}`]) {
      const { review } = reviewBench({
        alpha: { finds: [ZERO] },
        beta: { judges: { [ZERO.title]: { ...GUARD, quote } } },
      });
      expect(standings(await review())).toEqual(['Division by zero: refuted']);
    }
  });

  test("ignores a member's word on its own finding, unless it is alone", async () => {
    const alpha = { finds: [ZERO], judges: { [ZERO.title]: GUARD, [SIGN.title]: CONFIRMED } };
    const withFailing = await reviewBench({ alpha, beta: { finds: [SIGN], judges: null } }).review();
    expect(standings(withFailing)).toEqual(['Division by zero: unexamined', 'Sum subtracts: confirmed']);
    expect(withFailing).toMatchObject({ ok: true, warnings: [expect.stringContaining('beta examined nothing')] });
    expect(standings(await reviewBench({ alpha }).review())).toEqual(['Division by zero: refuted']);
  });

  test('leaves a finding uncertain where examiners disagree', async () => {
    const roles = {
      alpha: { finds: [ZERO] },
      beta: { judges: { [ZERO.title]: GUARD } },
      gamma: { judges: { [ZERO.title]: CONFIRMED } },
    };
    expect((await reviewBench(roles).review()).findings).toMatchObject([
      { standing: 'uncertain', examinedBy: ['beta', 'gamma'] },
    ]);
  });

  test('joins what examiners call the same, with the strongest standing and the worst severity', async () => {
    const result = await reviewBench({
      alpha: { finds: [SIGN], judges: { [ZERO.title]: { ...GUARD, sameAs: SIGN.title } } },
      beta: { finds: [ZERO], judges: { [SIGN.title]: { ...CONFIRMED, sameAs: ZERO.title } } },
    }).review();
    expect(result.findings).toMatchObject([
      {
        title: SIGN.title,
        standing: 'confirmed',
        severity: 'critical',
        foundBy: ['alpha', 'beta'],
        alsoSaid: [{ title: ZERO.title }],
      },
    ]);
  });

  test('costs no turn without findings, or with verify none', async () => {
    const roles: Record<string, Roles> = { alpha: {}, beta: {} };
    const { review, turns } = reviewBench(roles);
    await review();
    roles.alpha.finds = [SIGN];
    expect(standings(await review({ verify: 'none' }))).toEqual(['Sum subtracts: unexamined']);
    expect(turns.map(({ role }) => role)).toEqual(Array(4).fill('review'));
  });

  test.each([
    ['a.js', 'a("//x"); /* b\nc */ d // e', 'a("//x"); \n d '],
    ['a.py', 'a // 2 # b\n"""c\nd""" + "#"', 'a // 2 \n\n + "#"'],
    ['run.sh', 'echo $# ${#a} # b', 'echo $# ${#a} '],
    ['a.c', '#include <a.h> // b', '#include <a.h> '],
    ['CMakeLists.txt', 'set(A 1) # b', 'set(A 1) '],
    ['README.md', 'It is safe.\nReally.', '\n'],
  ])('knows the comments of %s', (file, text, bare) => {
    expect(withoutComments(file, text.split('\n')).join('\n')).toBe(bare);
  });
});

test('too few valid reviews fail the review, which keeps what was found', async () => {
  const { review } = reviewBench({ alpha: { finds: [SIGN] }, beta: { finds: 'none' as any } });
  expect(await review({ minReviewers: 2 })).toMatchObject({
    ok: false,
    error: { code: 'too_few_reviewers' },
    findings: [{ title: SIGN.title }],
  });
  expect((await review({ minReviewers: 3 })).error.code).toBe('invalid_argument');
  expect((await review({ verify: 'none' })).ok).toBe(true);
});

describe('proving', () => {
  const FIX = { 'math.js': MATH.replace('a - b', 'a + b') };
  const TEST = { 'sum.test.js': "require('node:assert').equal(require('./math.js').sum(1, 1), 2);\n" };
  const OPEN = { AGENT_ALLOW_WRITE: 'true', AGENT_SANDBOX: 'auto' };
  const benchFor = (files, command = 'node sum.test.js', settings: Record<string, string> = OPEN) =>
    reviewBench(
      {
        alpha: {
          finds: [SIGN, ZERO],
          judges: { [SIGN.title]: CONFIRMED, [ZERO.title]: GUARD },
          proves: { files, command, tests: ['./sum.test.js'] },
        },
      },
      settings,
    );

  test.skipIf(lacks('bubblewrap'))(
    'takes a test that fails and then passes, and leaves its patch to apply',
    async () => {
      const { review, hub, cwd, turns } = benchFor({ ...FIX, ...TEST });
      const result = await review({ verify: 'prove' });
      expect(standings(result)).toEqual(['Sum subtracts: proven', 'Division by zero: refuted']);
      const { proof } = result.findings[0];
      expect(proof).toMatchObject({
        tests: ['sum.test.js'],
        fixedFiles: ['math.js'],
        before: expect.stringContaining('0 == 2'),
        after: '',
      });
      expect(proof.test).toContain(`+${TEST['sum.test.js']}`);
      expect(readFileSync(join(cwd, 'math.js'), 'utf8')).toBe(MATH);

      expect((await review({ verify: 'prove', previous: 'last' })).findings[0]).toMatchObject({
        standing: 'proven',
        proof,
      });
      expect(turns.map(({ role }) => role)).toEqual(['review', 'examine', 'prove']);
      expect((await applyRun(hub, proof.runId, 'apply')).changedFiles).toEqual(['math.js', 'sum.test.js']);
    },
  );

  test.skipIf(lacks('bubblewrap')).each([
    ['always fails', { ...FIX, 'sum.test.js': 'process.exit(1);\n' }, undefined, 'fails with the fix too'],
    ['always passes', { ...FIX, 'sum.test.js': '\n' }, undefined, 'passes without the fix'],
    ['comes with no fix', TEST, undefined, 'no fix'],
    ['is not written', FIX, undefined, 'wrote no test'],
    [
      'only lacks its helper',
      { ...FIX, 'sum.test.js': "require('./test/helper.js');\n", 'test/helper.js': '\n' },
      undefined,
      'passes without the fix',
    ],
    [
      'imports what the fix adds',
      { 'extra.js': '\n', 'sum.test.js': "require('./extra.js');\n" },
      undefined,
      'which its test imports',
    ],
    ['is met by a comment', { 'math.js': `${MATH}// checked\n`, ...TEST }, 'grep -q checked math.js', 'only comments'],
    ['is never run', { ...FIX, ...TEST }, 'grep -q "a + b" math.js', 'does not run its test'],
    ['cannot start', { ...FIX, ...TEST }, 'no-such-runner', 'cannot run'],
  ])('a test that %s leaves the standing as it was', async (_what, files, command, why) => {
    const [finding] = (await benchFor(files, command).review({ verify: 'prove' })).findings;
    expect(finding).toMatchObject({ standing: 'confirmed', unproven: expect.stringContaining(why) });
    expect(finding.proof).toBeUndefined();
  });

  test.skipIf(lacks('bubblewrap'))(
    'passes from a prover that fails to another, or else to the next review',
    async () => {
      const roles: Record<string, Roles> = {
        alpha: { finds: [SIGN], proves: null },
        beta: { judges: { [SIGN.title]: CONFIRMED }, proves: null },
      };
      const { review, turns } = reviewBench(roles, OPEN);
      expect((await review({ verify: 'prove' })).findings).toMatchObject([
        { standing: 'confirmed', proverFailed: true },
      ]);
      roles.beta.proves = { files: { ...FIX, ...TEST }, command: 'node sum.test.js', tests: ['sum.test.js'] };
      const { findings } = await review({ verify: 'prove', previous: 'last' });
      expect(findings).toMatchObject([{ standing: 'proven', proof: { member: 'beta' } }]);
      expect(turns.filter(({ role }) => role === 'prove').map(({ member }) => member)).toEqual([
        'alpha',
        'beta',
        'alpha',
        'beta',
      ]);
    },
  );

  test.skipIf(lacks('bubblewrap'))(
    "is not undone by an opinion on unchanged code, and the review's id names its patch",
    async () => {
      const roles: Record<string, Roles> = {
        alpha: { finds: [SIGN], proves: { files: { ...FIX, ...TEST }, command: 'node sum.test.js', tests: [] } },
      };
      const { review, write, hub } = reviewBench(roles, OPEN);
      const { runId, findings } = await review({ verify: 'prove' });
      await expect(applyRunOrSolve(hub, runId, 'apply')).rejects.toMatchObject({
        hint: expect.stringContaining(findings[0].proof.runId),
      });
      write({ 'README.md': 'Hello\n' });
      roles.alpha = { judges: { [SIGN.title]: GUARD } };
      expect(await review({ previous: 'last' })).toMatchObject({ fixed: [], findings: [{ standing: 'uncertain' }] });
    },
  );

  test('needs the write gate and a sandbox: a call is refused, and the setting gives way', async () => {
    const closed = benchFor({}, undefined, { AGENT_REVIEW_VERIFY: 'prove' });
    expect((await closed.review({ verify: 'prove' })).error.code).toBe('write_not_allowed');
    expect(closed.turns).toEqual([]);
    expect(await closed.review()).toMatchObject({ ok: true, warnings: [expect.stringContaining('only examined')] });
    const bare = reviewBench({ codex: {} }, { AGENT_ALLOW_WRITE: 'true', AGENT_UNSANDBOXED_CHECKS: 'true' });
    expect((await bare.review({ verify: 'prove' })).error.code).toBe('sandbox_unavailable');
  });
});
