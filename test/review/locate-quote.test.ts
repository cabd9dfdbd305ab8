import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { locateQuote } from '../../src/workflows/review/citations/locate-quote.js';
import { SourceText } from '../../src/workflows/review/citations/source-text.js';

const before = new SourceText([
  'function pay(user, order) {',
  '  requireLogin(user);',
  '  if (order.paid) {',
  '    return;',
  '  }',
  '  charge(user, order.net);',
  '  log(order.id, "paid");',
  '  log(order.id, "paid");',
  '}',
]);
const after = new SourceText([
  'function pay(user, order) {',
  '  if (order.paid) {',
  '    return;',
  '  }',
  '',
  '\tcharge(user,',
  '    order.total, { ...options });',
  '  log(order.id, "paid");',
  '}',
]);

function locate(quote: string, line: number | null, versions = { before, after }) {
  const match = locateQuote(quote, line, versions);
  return match && `${match.deleted ? 'old ' : ''}${match.first}-${match.last}`;
}

describe('locateQuote', () => {
  it.each([
    ['an exact line', 'if (order.paid) {', 2, '2-2'],
    ['a wrong line', 'if (order.paid) {', 40, '2-2'],
    ['no line', 'if (order.paid) {', null, '2-2'],
    ['the old number of a line that only shifted', 'if (order.paid) {', 3, '2-2'],
    ['other wrapping', 'charge(user, order.total', 6, '6-7'],
    ['CRLF', 'return;\r\n  }', 3, '3-4'],
    ['a real spread', '{ ...options }', 7, '7-7'],
    ['backticks', '`if (order.paid)`', 2, '2-2'],
    ['a fence', '```js\nif (order.paid) {\n```', 2, '2-2'],
    ['line numbers', '2:   if (order.paid) {\n3:     return;', 2, '2-3'],
    ['diff signs', '+\tcharge(user,\n+    order.total,', 6, '6-7'],
    ['both sides of a diff', '-  charge(user, order.net);\n+\tcharge(user,\n+    order.total,', 6, '6-7'],
    ['an ellipsis', 'if (order.paid) {\n  // ...\n  charge(user,', 2, '2-6'],
    ['a deleted line', 'requireLogin(user);', 2, 'old 2-2'],
    ['a deleted line with its sign, at a wrong line', '-  requireLogin(user);', 7, 'old 2-2'],
    ['the deleted one of two equal lines', 'log(order.id, "paid");', 7, 'old 7-7'],
    ['the kept one of two equal lines', 'log(order.id, "paid");', 8, '8-8'],
    ['a short quote at its line', '}', 9, '9-9'],
    ['a short quote that could be anywhere', '}', 2, undefined],
    ['invented code', 'refund(user);', 6, undefined],
    ['real code with an invented ending', 'if (order.paid) { ... refund(user);', 2, undefined],
    ['pieces in the wrong order', 'charge(user, ... function pay(', 6, undefined],
    ['nothing but an ellipsis', '...', 2, undefined],
    ['an empty quote', '', 2, undefined],
  ])('handles %s', (_, quote, line, expected) => {
    expect(locate(quote, line)).toBe(expected);
  });

  it('takes the nearest of several matches', () => {
    const lines = Array.from({ length: 30 }, (_, index) => (index % 10 === 4 ? 'await save(item);' : `step${index}`));
    const at = (line: number) => locateQuote('await save(item);', line, { after: new SourceText(lines) })?.first;
    expect([1, 9, 11, 15, 21, 999].map(at)).toEqual([5, 5, 15, 15, 25, 25]);
  });

  it('finds any line that is quoted as it stands, at its own number', () => {
    const file = fc.array(fc.string({ unit: fc.constantFrom(...'ab `.+-1:') }), { minLength: 1 });
    fc.assert(
      fc.property(file, fc.nat(), (lines, pick) => {
        const index = pick % lines.length;
        fc.pre(/[ab1]/.test(lines[index]));
        const match = locateQuote(lines[index], index + 1, { after: new SourceText(lines) });
        expect(match).toMatchObject({ first: index + 1, last: index + 1 });
      }),
      { seed: 1, numRuns: 500 },
    );
  });
});
