import { expect, test } from 'vitest';
import { CONFIRMED, GUARD, MATH, reviewBench, SIGN, standings, ZERO, type Roles } from './review-bench.js';

const BOTH_CONFIRMED = { [SIGN.title]: CONFIRMED, [ZERO.title]: CONFIRMED };

/** A first review with two confirmed findings, after which the reviewers find nothing unless a test says so. */
async function reviewedOnce(request = {}) {
  const roles: Record<string, Roles> = { alpha: { finds: [SIGN, ZERO], judges: {} }, beta: { judges: BOTH_CONFIRMED } };
  const bench = reviewBench(roles);
  const first = await bench.review(request);
  const [zero, sign] = first.findings.map(({ id }) => id);
  roles.alpha.finds = [];
  bench.turns.length = 0;
  return {
    ...bench,
    roles,
    first,
    zero,
    sign,
    again: (more = {}) => bench.review({ previous: 'last', ...request, ...more }),
  };
}

test('a finding keeps its id when its lines move and its words change, and one that is missed stays open', async () => {
  const { write, roles, again, zero, sign, first } = await reviewedOnce();
  write({ 'math.js': `${'// A new line\n'.repeat(30)}${MATH}` });
  const fresh = {
    ...SIGN,
    line: 33,
    quote: 'exports.ratio = (a, b) => {',
    title: 'No documentation',
    detail: '',
    severity: 'low',
  };
  roles.alpha.finds = [{ ...SIGN, line: 31, title: 'The sum subtracts its operands' }, fresh];

  expect(await again()).toMatchObject({
    previous: first.runId,
    fixed: [],
    findings: [
      { id: zero, line: 35, progress: 'open', standing: 'confirmed' },
      { id: sign, line: 31, progress: 'open', title: 'The sum subtracts its operands' },
      { progress: 'new', title: fresh.title },
    ],
  });
});

test('examiners tell a guard elsewhere, which is a fix, from a rename, which is none', async () => {
  const { write, roles, again, zero, sign } = await reviewedOnce();
  write({ 'math.js': MATH.replace('(a, b) => a - b', '(x, y) => x - y'), 'guard.js': 'assertNotZero(divisor);\n' });
  const guard = {
    standing: 'refuted',
    reason: 'Its caller checks.',
    file: 'guard.js',
    quote: 'assertNotZero(divisor);',
  };
  roles.beta.judges = { [SIGN.title]: CONFIRMED, [ZERO.title]: guard };

  expect(await again()).toMatchObject({
    fixed: [{ id: zero, reason: guard.reason }],
    findings: [{ id: sign, progress: 'open', standing: 'confirmed' }],
  });
});

test('no finding is fixed by an invented quote or by a failed examiner, but one is by the removal of its file', async () => {
  const { write, roles, again } = await reviewedOnce();
  write({ 'math.js': 'exports.other = 1;\n' });
  roles.alpha.judges = null;
  roles.beta.judges = {
    [SIGN.title]: { standing: 'refuted', reason: 'Fixed.', file: 'math.js', quote: 'return a + b;' },
  };
  const second = await again();
  expect([standings(second), second.fixed]).toEqual([['Division by zero: unexamined', 'Sum subtracts: uncertain'], []]);

  write({ 'math.js': null, 'renamed.js': 'exports.other = 1;\n' });
  expect((await again()).fixed).toEqual([]);
  write({ 'renamed.js': null, 'sum.js': '\n' });
  expect((await again()).fixed).toMatchObject([{ title: SIGN.title }]);
});

test('without examiners, a finding is open while its code is there, also in another file', async () => {
  const { write, again, zero, sign } = await reviewedOnce({ verify: 'none' });
  write({ 'math.js': 'exports.ratio = () => 1;\n', 'add.js': `\n${SIGN.quote}\n` });
  expect(await again()).toMatchObject({
    findings: [{ id: sign, file: 'add.js', line: 2, progress: 'open' }],
    fixed: [{ id: zero, reason: expect.stringContaining('Its code changed') }],
  });
});

test('a dismissal carries forward, though reviewers make the finding again', async () => {
  const { write, roles, again, zero, sign, turns } = await reviewedOnce();
  expect((await again({ dismiss: ['f00000'] })).error.code).toBe('invalid_argument');
  const expected = { findings: [{ id: sign }], dismissed: [{ id: zero }] };
  expect(await again({ dismiss: [` ${zero.toUpperCase()}`] })).toMatchObject(expected);
  expect(turns).toEqual([]);

  write({ 'math.js': `\n${MATH}` });
  roles.alpha.finds = [{ ...ZERO, line: 6 }];
  expect(await again()).toMatchObject(expected);
});

test('a dismissal does not hide another, worse problem on its line', async () => {
  const { write, roles, again, sign } = await reviewedOnce({ verify: 'none' });
  write({ 'math.js': `${MATH}\n` });
  roles.alpha.finds = [
    { ...SIGN, title: 'Prototype pollution', detail: 'An object operand runs its valueOf.', severity: 'critical' },
  ];
  const { findings, dismissed } = await again({ dismiss: [sign] });
  expect(dismissed).toMatchObject([{ id: sign }]);
  expect(findings).toContainEqual(expect.objectContaining({ title: 'Prototype pollution', progress: 'new' }));
});

test('another problem on the line of a dismissed one is listed with it, and warned of', async () => {
  const { write, roles, again, sign } = await reviewedOnce({ verify: 'none' });
  write({ 'math.js': `${MATH}\n` });
  roles.alpha.finds = [{ ...SIGN, title: 'Prototype pollution', detail: 'An object operand runs its valueOf.' }];
  expect(await again({ dismiss: [sign] })).toMatchObject({
    dismissed: [{ alsoSaid: [{ title: 'Prototype pollution' }] }],
    warnings: [expect.stringContaining('Prototype pollution')],
  });
});

test('a rename is no fix when too few reviewers are left to examine it, nor in the review after that', async () => {
  const { write, roles, again } = await reviewedOnce();
  write({ 'math.js': MATH.replace('(a, b) => a - b', '(x, y) => x - y') });
  roles.beta.finds = 'none' as any;
  expect(await again({ minReviewers: 2 })).toMatchObject({
    ok: false,
    fixed: [],
    findings: [{}, { codeChanged: true }],
  });
  roles.beta.finds = [];
  expect(await again()).toMatchObject({ fixed: [], findings: [{}, { standing: 'confirmed', codeChanged: true }] });
});

test('a fix that only takes something away is a fix, and an old guard is a refutation but none', async () => {
  const { write, roles, again, sign, zero, git } = await reviewedOnce();
  write({ 'sum.js': '\n' });
  roles.beta.judges = { [SIGN.title]: CONFIRMED, [ZERO.title]: GUARD };
  expect(await again()).toMatchObject({ fixed: [], findings: [{ id: sign }, { id: zero, standing: 'refuted' }] });

  git('checkout', 'sum.js');
  write({ 'math.js': MATH.replace('a - b;', 'a').replace(GUARD.quote, '') });
  roles.beta.judges = { [SIGN.title]: { ...GUARD, quote: 'exports.sum = (a, b) => a' }, [ZERO.title]: CONFIRMED };
  // The guard has gone too, and with it the refutation.
  expect(await again()).toMatchObject({ fixed: [{ id: sign }], findings: [{ id: zero, standing: 'confirmed' }] });
});

test('examiners get all that was said of a joined finding, and its dismissal covers all of it', async () => {
  const roles: Record<string, Roles> = {
    alpha: { finds: [SIGN, ZERO] },
    beta: { judges: { [SIGN.title]: { ...CONFIRMED, sameAs: ZERO.title } } },
  };
  const { review, write, turns } = reviewBench(roles);
  const [{ id }] = (await review()).findings;
  write({ 'math.js': `${MATH}\n` });
  roles.alpha.finds = [];
  await review({ previous: 'last' });
  expect(turns.at(-1).prompt).toContain(ZERO.detail);
  write({ 'math.js': `${MATH}\n\n` });
  roles.alpha.finds = [SIGN, ZERO];
  expect((await review({ previous: 'last', dismiss: [id] })).findings).toEqual([]);
});

test('`last` keeps the reviews of two ranges apart', async () => {
  const roles: Record<string, Roles> = { alpha: { finds: [SIGN] } };
  const { review, write, git } = reviewBench(roles);
  git('tag', 'base');
  const commitOn = (branch: string) =>
    ['checkout -q -b ' + branch, 'add .', 'commit -qm Change'].forEach((line) => git(...line.split(' ')));
  commitOn('one');
  git('checkout', '-q', 'base');
  write({ 'other.js': '\n' });
  commitOn('two');
  const reviewOf = (branch: string) =>
    review({ scope: 'range', ref: `base...${branch}`, previous: 'last', verify: 'none' });
  const first = await reviewOf('one');
  roles.alpha.finds = [];
  const other = await reviewOf('two');
  expect([other.previous, other.fixed, other.findings]).toEqual([undefined, undefined, []]);
  expect(await reviewOf('one')).toMatchObject({ previous: first.runId, findings: [{ progress: 'open' }] });
});

test('an unchanged diff is not paid for twice, even once it is committed, but what was not done yet is', async () => {
  const { again, turns, git } = await reviewedOnce({ verify: 'none' });
  git('add', '.');
  git('commit', '-qm', 'Add math');
  const second = await again({ scope: 'commit' });
  expect(turns).toEqual([]);
  expect(second).toMatchObject({
    ok: true,
    findings: [{ progress: 'open' }, { progress: 'open' }],
    reviewers: [{ durationMs: 0 }, { durationMs: 0 }],
  });
  expect(second.reviewers[0].usage).toBeUndefined();

  expect(standings(await again({ scope: 'commit', verify: 'examine' }))).toEqual([
    'Division by zero: confirmed',
    'Sum subtracts: confirmed',
  ]);
  expect(turns.map(({ role }) => role)).toEqual(['examine']);
  await again({ scope: 'commit', focus: 'speed' });
  expect(turns.map(({ role }) => role)).toEqual(['examine', 'review', 'review']);
});

test('`last` with no earlier review is a first review, and a run that is no review is refused', async () => {
  const { review, call } = reviewBench({ alpha: {} });
  expect(await review({ previous: 'last' })).toMatchObject({
    ok: true,
    warnings: [expect.stringContaining('no earlier review')],
  });
  const { runId } = await call('compare', { prompt: 'Hello' });
  expect((await review({ previous: runId })).error).toMatchObject({
    code: 'invalid_argument',
    message: expect.stringContaining('is no review'),
  });
  expect((await review({ previous: 'nonsense' })).error.code).toBe('run_not_found');
});
